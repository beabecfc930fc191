// The runtime's structures under the names that 64-bit JDK 17 gives its own.
#pragma once

// Writes the VMStructs tables.
void schema_publish(void);
