// The file of a JVM's performance counters, which may be open to us where its memory is not.
#pragma once

#include "target/target.h"

// Opens it for reading; -1 if there is none that we may read.
int hsperfdata_open(Target *target);
