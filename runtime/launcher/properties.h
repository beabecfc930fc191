// The system properties with which a program starts: program_settings.properties.
#pragma once

// Sets those that every program has.
void properties_start(void);
void property_set(const char *name, const char *value);
// Copies them into the segment, for inspectors.
void properties_publish(void);
