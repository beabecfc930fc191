// Reads a journal as the memory that its last records leave. Long runs are mapped from the file. A window is put
// together, and its checksums are checked, when it is first read, so that a small question to a large file stays quick.
#pragma once

#include "target/copy/image.h"

typedef struct Replay Replay;

// Opens the records that start at the offset `start` of the file, as the image's backing, with which the replay is
// freed. The descriptor may be closed afterwards.
Replay *replay_open(Image *image, int file, uint64_t start, GError **error);

// The payload of the closing record, or NULL if the journal was cut off before its end.
const uint8_t *replay_closing(const Replay *replay, size_t *size);

// Blocks that were written again take memory once they are read. If too little is left for them all, this puts their
// windows together in the folder `scratch`, or fails if that is NULL.
bool replay_fit(Replay *replay, const char *scratch, GError **error);

// Gives the image the part of these spans that lies in windows with a record. Returns how many bytes that is.
uint64_t replay_fill(const Replay *replay, const GArray *spans);

// Checks every record, and takes no memory for it.
void replay_check_whole(Replay *replay);
// The share of the records that is not known to be damaged.
double replay_sound_share(const Replay *replay);
