// A sample's rows on the screen: columns, a cursor, sorting and filtering. A key costs the same at any number of rows.
#pragma once

#include "screen/feed.h"
#include "screen/paint.h"

typedef struct Table Table;
typedef struct TableColumn TableColumn;

// What a painter draws: one cell, in its row.
typedef struct {
    const Table *table;
    const TableColumn *column;
    const Row *row;
    Cell cell;
} Spot;

typedef enum {
    FIT_TEXT,   // to the left; cut where the screen is narrow
    FIT_WHOLE,  // to the left; never cut
    FIT_NUMBER, // to the right
    FIT_BAR,    // takes the spare width; it is not sorted by
    FIT_CHART,  // never cut, and not sorted by
} Fit;

struct TableColumn {
    const char *key; // NULL after the last
    void (*paint)(Pen *pen, const Spot *spot);
    Fit fit;
    int least_screen;  // it is left out on a narrower screen
    const char *title; // NULL for the key in capitals
};

typedef struct {
    TableColumn column;
    int wanted, x, width;
} PlacedColumn;

struct Table {
    Feed *feed;                 // whose worker arranges long lists; its owner is the table's too
    const TableColumn *columns; // NULL to derive them from the result
    const char *identity;       // the column by which the cursor stays on its row; optional
    bool keeps_order;           // a tree, which sorting would tear apart
    bool untitled;
    bool unlisted;    // its rows are not drawn as a list, so there is no filtering them
    bool follows_end; // a log: a cursor on the last row stays on the last row

    Sample *source, *shown; // `shown` is filtered and sorted
    char *filter, *sort;
    bool reverse;
    bool touched; // until the user has chosen a row, the cursor stays where it is
    size_t cursor, top;
    int64_t largest;   // what a full bar stands for
    Area titles, body; // as last drawn

    GArray *placed;   // of PlacedColumn
    int measured_for; // this width
    Job *arranging;
    bool rewind; // the cursor goes to the top once the rows are arranged
};

void table_show(Table *table, Sample *sample);
// Shows the rows with other columns from now on.
void table_set_columns(Table *table, const TableColumn *columns);
void table_clear(Table *table);
void table_draw(Table *table, Area area);

size_t table_count(const Table *table);
// The row under the cursor; false if there is none.
bool table_row(const Table *table, Row *row);
void table_move(Table *table, int64_t rows);

// Moves to the first row that has this cell, if there is one.
bool table_seek(Table *table, const char *key, Cell cell);

// NULL or "" lifts the filter.
void table_filter(Table *table, const char *text);
// Sorts by this column; the same column again reverses the order.
void table_sort(Table *table, const char *key);
void table_sort_next(Table *table);
// The key by which the rows are in order, or NULL.
char *table_sort_key(const Table *table);
// The key of the column that can be sorted by at this x, or NULL.
const char *table_column_at(const Table *table, int x);

// Moves to the nearest row that holds the text, starting `skip` rows away. It looks at no more than TABLE_QUICK_ROWS.
bool table_search(Table *table, const char *text, int direction, size_t skip);

// At most this many rows are searched, filtered or sorted between two key presses.
enum { TABLE_QUICK_ROWS = 25 * 1000 };
