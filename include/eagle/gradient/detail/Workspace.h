// Memory that all samples of a traced program may write. It is bound as a table, and only the Python package's own
// arrays are bound so.
#pragma once

#include <eagle/data/Table.h>

namespace eagle::detail {

struct Workspace {
    template <class T, int W> EAGLE_INLINE static T* of(const Table<T, W>& table) {
        return const_cast<T*>(table.source_->data);
    }
};

}  // namespace eagle::detail
