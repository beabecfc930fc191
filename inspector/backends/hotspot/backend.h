// HotSpot as a kind of VM.
#pragma once

#include "backends/hotspot/hotspot.h"

extern const Backend hotspot_backend;

// The name of the Java VM that the target's loaded mappings show: "HotSpot", "OpenJ9" or NULL.
const char *jvm_kind(Target *target);
