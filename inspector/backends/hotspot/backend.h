// HotSpot as a kind of VM.
#pragma once

#include "model/vm.h"

extern const VmBackend hotspot_backend;

// The name of the Java VM that the target's loaded mappings show: "HotSpot", "OpenJ9" or NULL.
const char *jvm_kind(Target *target);
