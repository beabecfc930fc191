// How a row links to a Place.
#pragma once

#include "commands/document/document.h"
#include "model/memory.h"

// The cells kind, address, klass and method_address.
#define PLACE_CELLS(place)                                    \
    cell_static((place)->kind), cell_address((place)->start), \
        cell_address((place)->klass ? (place)->klass->address : 0), cell_address((place)->method)
