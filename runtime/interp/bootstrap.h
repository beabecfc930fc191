// javac's uses of invokedynamic. There are no method handles: each bootstrap method is known by name, and stands for
// a generator that assembles a class with one static method, CALL_SITE_METHOD, of the call site's own descriptor.
// That class is verified as any other, so a generator checks only what it reads itself.
#pragma once

#include "classfile/descriptor.h"
#include "interp/internal.h"

#define CALL_SITE_METHOD "call$site"
#define OBJECT_TYPE "Ljava/lang/Object;"
#define STRING_TYPE "Ljava/lang/String;"

struct call_site {
    const struct class_file *file;
    const char *name, *descriptor;
    const struct bootstrap_info *bootstrap;
    struct class_builder *builder;
    struct recipe *recipe; // set by the generator of a concatenation
};

// False if the arguments are not what the bootstrap method takes.
typedef bool generator(struct call_site *site);

generator generate_lambda, generate_concatenation, generate_record_method, generate_type_switch, generate_enum_switch;

// A bootstrap method's argument, or NULL if there is none of that number and tag.
const struct constant *bootstrap_argument(const struct class_file *file, const struct bootstrap_info *bootstrap,
                                          unsigned number, enum pool_tag tag);

// Adds CALL_SITE_METHOD, with the code that has been emitted.
void call_site_finish(struct call_site *site, unsigned max_stack);

// The class that boxes a primitive type, given by its letter, and the method that unboxes it.
struct box {
    char letter;
    const char *class_name, *unbox;
};

const struct box *box_of_primitive(char letter);
// NULL if the type is no box.
const struct box *box_of_type(const char *type);

// The descriptor of the String.valueOf or StringBuilder.append that takes a value of a type, without its result.
char *text_conversion_parameters(const char *type);

void recipe_free(struct recipe *recipe);
