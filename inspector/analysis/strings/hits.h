// The strings that a search has found, with their texts.
#pragma once

#include "base/address.h"
#include "base/bulk.h"

typedef struct {
    uint32_t length; // the string's, in characters
    uint32_t bytes;  // of the text, which may be only its start
    char utf8[];     // without an ending NUL
} StringText;

// 16 bytes, as there may be hundreds of millions.
typedef struct {
    uint64_t address : 56;
    uint64_t interned : 1, shared : 1; // for the caller to set
    union {
        size_t text_offset; // while it is in a HitLog, whose texts may yet move
        const StringText *text;
    };
} StringHit;

// How far a log is filled. Restoring an earlier value discards the hits added since.
typedef struct {
    size_t hits, text_bytes;
    uint64_t searched;
} HitTally;

// What one worker has found. It starts zeroed.
typedef struct {
    Bulk hits, texts;
    HitTally tally;
} HitLog;

// `scratch` is as for bulk_resize.
bool hit_log_add(HitLog *log, Address address, uint32_t length, const char *text, uint32_t bytes, const char *scratch,
                 GError **error);
void hit_log_clear(HitLog *log);

// A zeroed StringHits is empty.
typedef struct {
    StringHit *items; // by address, after string_hits_sort
    size_t count;
    uint64_t searched, unreadable;
    Bulk memory; // the rest is private
    GArray *logs;
} StringHits;

// Takes the log's content, and leaves it empty.
void string_hits_take(StringHits *hits, HitLog *log);
// Call it once, after the last log.
bool string_hits_sort(StringHits *hits, Span heap, const char *scratch, GError **error);
void string_hits_clear(StringHits *hits);
