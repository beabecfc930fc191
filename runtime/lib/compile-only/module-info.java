/**
 * Makes the core classes javac's whole platform, so that using anything else is a compile error. Nothing in this folder
 * is packed: the interpreter recognises the lambda bootstrap by name, and only javac needs to see it declared.
 */
module java.base {}
