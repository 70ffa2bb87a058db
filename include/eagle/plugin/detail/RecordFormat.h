// How the rows of a plugin's records column are split into arrays.
#pragma once

#include <eagle/plugin/Description.h>
#include <eagle/records/detail/RecordStore.h>

namespace eagle::plugin::detail {

/// Those that it declares, or else one that is the whole row.
inline std::vector<Field> fieldsOf(const Column& records) {
    return records.fields.empty() ? std::vector<Field>{{records.name, records.type, records.components}}
                                  : records.fields;
}

/// Each component of a field lies in the low bytes of one component of the row.
inline eagle::detail::RowFormat formatOf(const Column& records) {
    const std::size_t step = eagle::detail::sizeOf(records.type);
    eagle::detail::RowFormat format{0, {}};
    for (const Field& field : fieldsOf(records)) {
        format.fields.push_back({format.bytes, eagle::detail::sizeOf(field.type), widthOf(field), step});
        format.bytes += widthOf(field) * step;
    }
    return format;
}

}  // namespace eagle::plugin::detail
