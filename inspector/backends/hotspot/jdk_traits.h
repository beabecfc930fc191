// This folder holds all that HotSpot does not export. This file has what follows from the JDK's version alone.
#pragma once

#include "backends/hotspot/dialect.h"

// NEWEST_JDK is the newest release that the tests know.
enum { OLDEST_JDK = 8, NEWEST_JDK = 27, FIRST_JDK_WITH_COMPACT_HEADERS = 24 };

// JDK 8's VM calls itself HotSpot 25, and differs from JDK 25's in not exporting a loader's list of classes.
unsigned jdk_of_hotspot_major(unsigned major, bool exports_class_lists);

// The java.version that goes with the VM's own release string. The caller frees it.
char *java_version_of_release(unsigned major, const char *release);

// The mark word of a JDK that runs with its default flags.
MarkFormat mark_format_of_jdk(unsigned major, bool compact_headers);

// How many byte values compressed streams leave out: JDK-8292758 took the zero out.
unsigned unsigned5_excluded_of_jdk(unsigned major);

// The least room, in bytes, that a TLAB keeps after its end so that a filler object always fits.
uint64_t tlab_least_reserve(const Dialect *dialect);

// True if the marking leaves out the objects of a G1 archive region of this kind.
bool g1_archive_is_unmarked(const Dialect *dialect, bool closed);

// True if the VM fills gaps in the heap with objects of classes of its own, and not with int[] and Object.
bool has_filler_classes(const Dialect *dialect);

// The C++ type of a flag, from the number that JDK 17 and later keep; "" for an unknown one.
const char *flag_type_name(unsigned type);
