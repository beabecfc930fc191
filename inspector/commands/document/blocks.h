// The text of a Document: typed lines, each with typed spans. A renderer or a view learns what a line is, and what it
// links to, from these types and never from its characters.
#pragma once

#include "base/address.h"
#include "commands/document/store.h"

#include <glib.h>

typedef struct Document Document;

typedef enum {
    SPAN_LABEL,   // names the value that follows it, and is padded to the width of its neighbours
    SPAN_ADDRESS, // of any memory
    SPAN_OBJECT,  // `target` is the object's address at the Document's stamp
    SPAN_METHOD,  // `target` is the Method's address
    SPAN_CLASS,   // `target` is the Klass's address
    SPAN_THREAD,  // the text is its name, and `target` its Java id or 0
    SPAN_PATH,    // the text is an OBJECT argument
} SpanKind;

// The bytes of a block's text from start up to end. What lies between spans is plain text.
typedef struct {
    SpanKind kind;
    uint32_t start, end;
    uint64_t target;
} TextSpan;

// Each is a bit, so that several make a set. Plain text prints all alike; a screen, which fits few, ranks them.
typedef enum {
    BLOCK_TITLE = 1 << 0, // starts a section
    BLOCK_TEXT = 1 << 1,
    BLOCK_ALERT = 1 << 2,   // a warning that comes before the table
    BLOCK_WARNING = 1 << 3, // damage, a gap in the result, or a finding that must not be missed
    BLOCK_NOTE = 1 << 4,    // anything else that the rows do not say
    BLOCK_TOTAL = 1 << 5,   // sums up the rows
    BLOCK_DETAIL = 1 << 6,  // a further list, for those who ask
} BlockKind;

enum {
    BLOCKS_ABOVE = BLOCK_TITLE | BLOCK_TEXT | BLOCK_ALERT, // the table
    BLOCKS_BELOW = BLOCK_WARNING | BLOCK_NOTE | BLOCK_TOTAL | BLOCK_DETAIL,
    BLOCKS_THAT_WARN = BLOCK_ALERT | BLOCK_WARNING,
};

// One line. In a tree its parent is the nearest block before it that is less deep.
typedef struct {
    BlockKind kind;
    uint16_t depth; // as the columns by which plain text indents it
    uint16_t span_count;
    uint32_t row;    // the row, from 1 and before any sorting, that says the same to scripts; 0 for none
    char *text;      // as unsafe to print as CELL_TEXT, but with NULs escaped
    TextSpan *spans; // in order, and not overlapping
    // Under USE_TEXT a block may stand for many lines of plain text instead. They are indented, and each ends with a
    // NUL. The last may go on in the next such block.
    const Packed *packed;
} TextBlock;

// The next block of one of these kinds, or with NULL the first. NULL after the last.
const TextBlock *document_next(const Document *document, unsigned kinds, const TextBlock *after);
// NOLINTBEGIN(bugprone-macro-parentheses): `block` is a name to declare
#define DOCUMENT_FOREACH(block, document, kinds) \
    for (const TextBlock *block = NULL; ((block) = document_next(document, kinds, block));)
// NOLINTEND(bugprone-macro-parentheses)

// A block is made by appending to `document->line`, directly or with these macros, and then ending the line. They
// evaluate `document` more than once.
#define document_write(document, ...) g_string_append_printf((document)->line, __VA_ARGS__)
#define document_span(document, kind, target, ...) \
    (document_begin_span(document, kind, target), document_write(document, __VA_ARGS__), document_end_span(document))
#define document_address(document, kind, address) document_span(document, kind, address, ADDRESS_FORMAT, address)
// Appends the formatted text and then the address.
#define document_link(document, kind, address, ...) \
    (document_write(document, __VA_ARGS__), document_address(document, kind, address))
// What is appended between these two is one span.
void document_begin_span(Document *document, SpanKind kind, uint64_t target);
void document_end_span(Document *document);

// Under USE_TEXT: packs what the line has so far, which must end with a whole character and have no open span. The line
// must become a BLOCK_TEXT at depth 0.
void document_pack_line(Document *document);

// Returns the new block, which is good until another is added.
TextBlock *document_end_line(Document *document, BlockKind kind, unsigned depth);
// Each appends the text and ends the line.
#define document_line(document, kind, depth, ...) \
    (document_write(document, __VA_ARGS__), document_end_line(document, kind, depth))
#define document_title(document, ...) document_line(document, BLOCK_TITLE, 0, __VA_ARGS__)
#define document_text(document, ...) document_line(document, BLOCK_TEXT, 0, __VA_ARGS__)
#define document_alert(document, ...) document_line(document, BLOCK_ALERT, 0, __VA_ARGS__)
#define document_warning(document, ...) document_line(document, BLOCK_WARNING, 0, __VA_ARGS__)
#define document_note(document, ...) document_line(document, BLOCK_NOTE, 0, __VA_ARGS__)
#define document_total(document, ...) document_line(document, BLOCK_TOTAL, 0, __VA_ARGS__)
#define document_detail(document, ...) document_line(document, BLOCK_DETAIL, 0, __VA_ARGS__)

// Adds a copy of a block of any document, and returns it.
TextBlock *document_copy_block(Document *document, TextBlock block);
// Packs the lines that are still waiting for it. Blocks that are added afterwards are kept as they are.
void document_end_packing(Document *document);
// Moves the last block before all others.
void document_raise_block(Document *document);
