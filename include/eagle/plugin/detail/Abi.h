// The boundary between a plugin and the program that loads it, in plain C. docs/plugin-format.md explains it.
// A struct with a `size` may grow at its end, save EagleCall; any other change needs a new version.
#pragma once

#include <eagle/core/detail/Abi.h>

// NOLINTBEGIN(modernize-*, performance-enum-size): this is C
enum { eagleAbiVersion = 2 };

// One for each column, in order and without gaps, these slots say where a call's data is.

typedef struct {
    void* data;
    uint64_t stride;  // elements from one component of a Vec to the next
} EagleArraySlot;

typedef struct {
    EagleArraySlot array;
    uint64_t goesOn;  // if not 0, a sample starts from the array's value, not from zero. Abi 1 lacks it
} EagleOutputSlot;

/// The value follows, padded to a multiple of 8 bytes.
typedef struct {
    const void* address;  // of a value to use in its place, or null
} EagleParameterSlot;

typedef struct {
    const void* data;
    uint64_t length;
    int* faultTaken;    // the first bad index sets this to 1,
    void* fault;        // and is recorded here,
    const char* label;  // with this and `column`
    int64_t column;
} EagleTableSlot;

typedef struct {
    EagleTableSlot table;  // its length is that of one row
    uint64_t stride;       // elements from one entry of a row to the next
} EagleRowSlot;

typedef struct {
    EagleTableSlot table;  // its length is the depth
    uint64_t holders;      // how many CPU threads have stacks
} EagleStackSlot;

typedef struct {
    uint64_t firstSample;
} EagleIndexSlot;

typedef struct {
    const void* seed;
    uint64_t* draws;
    uint64_t* shifts;
} EagleRandomSlot;

typedef struct {
    EagleRandomSlot streams;
    EagleTableSlot table;  // its length is the number of dimensions
} EagleSobolSlot;

typedef struct {
    uint64_t firstSample;
    uint64_t bins;
    uint32_t places;
    uint32_t tinyPlaces;
    double perUnit;
    void* low;
    void* high;
    void* held;
    uint32_t heldEach;
    uint32_t holders;
} EagleTallySlot;

/// From version 2 on, this follows each EagleTallySlot.
typedef struct {
    const double* axes;  // or null
} EagleAxesSlot;

typedef struct {
    uint32_t size;
    uint32_t role;
    uint32_t type;
    uint32_t components;
    const char* name;
    const void* defaultValue;  // or null
    uint64_t bins;             // or a stack's depth, or a random column's generator
    double resolution;
    int64_t batches;
    const char* fields;  // of records, or null. From version 2 on
} EagleColumn;

/// What the one entry point returns: `const EaglePlugin* eagle_plugin(void)`.
typedef struct {
    uint32_t size;
    uint32_t abi;
    uint32_t kind;
    uint32_t columnCount;
    const EagleColumn* const* columns;
    const EagleProgram* body;
    const EagleProgram* start;  // or null
    const char* method;         // of an ODE, or null
    uint64_t adaptive;

    // From version 2 on.
    uint64_t stops;
    uint32_t logs;
    int32_t observed;  // the components of what an ODE saves in the place of its state, or -1
} EaglePlugin;
// NOLINTEND(modernize-*, performance-enum-size)
