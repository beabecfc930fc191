// What an object's summary is (see oop_append_summary), so that a view can style it without parsing it.
#pragma once

typedef enum {
    SUMMARY_NAME,   // a qualified name: of a class, an array or an enum constant
    SUMMARY_STRING, // a quoted string
    SUMMARY_PHRASE,
    SUMMARY_NULL,
} SummaryForm;
