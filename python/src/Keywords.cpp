#include "Keywords.h"

#include <nanobind/stl/variant.h>

namespace eagle::python {

Keywords::Keywords(const char* operation, const nb::dict& values, bool fresh) : operation_(operation), fresh_(fresh) {
    all.reserve(values.size());
    for (const auto [name, value] : values) {
        const Keyword& each = all.emplace_back(operation, nb::cast<const char*>(name), value);
        if (each.gpu && each.gpu != gpu_) requireDevice(*each.gpu, '\'' + each.name + '\'');
    }
}

void Keywords::requireDevice(int device, const std::string& owner) {
    if (!gpu_) {
        gpu_ = device;
        gpuOwner_ = owner;
    } else if (gpu_ != device) {
        refuse(operation_, owner, " is on the device ", deviceName(device), ", but ", gpuOwner_, " is on ",
               deviceName(gpu()), ". Move the arrays to one device");
    }
}

std::string Keywords::signature() const {
    std::string key = std::to_string(gpu());
    for (const Keyword& each : all) {
        key.append({'\0', static_cast<char>(each.role), static_cast<char>(each.type), static_cast<char>(each.weak)});
        key.append(reinterpret_cast<const char*>(&each.components), sizeof each.components);
        key += each.name;
        if (!each.layout.empty()) key += '\0' + each.layout;
        if (isAmbiguous(each)) key.append({'\0', '?'});
    }
    return key;
}

void Keywords::requireSampleAxes() const {
    if (all.size() > 1) commonLength(&Keyword::isArray);
    for (const Keyword& each : all) {
        if (isAmbiguous(each)) each.complain("refuse_shape", each.name, each.components, each.length, true);
    }
}

Streams Keywords::currentStreams() const {
    if (gpu() == theCpu) return {};
    CallerArrays given;
    for (const Keyword& each : all) {
        if (each.library != nullptr && each.gpu) given.add(each.library);
    }
    return given.currentStreams(gpu());
}

nb::object Keywords::library() const {
    for (const Keyword& each : all) {
        if (each.library != nullptr && each.gpu) return each.library->self;
    }
    return nb::none();
}

std::optional<detail::Only> Keywords::rowsOfFields() const {
    std::optional<detail::Only> rows;
    for (const Keyword& each : all) {
        if (!each.object.is_valid() || !each.isArray()) continue;
        const nb::object records = each.object.attr("_records");
        if (std::ranges::any_of(all, [&](const Keyword& other) { return other.object.is(records); }))
            each.refuse("is a field of the Records that this call fills. Fill other Records, or pass its .values");
        const auto own = nb::cast<detail::Only>(each.object.attr("_only"));
        if (rows && rows->count.memory != own.count.memory)
            each.refuse("is a field of other Records than an earlier column is");
        rows = own;
    }
    return rows;
}

const Keyword* Keywords::find(std::string_view name) const {
    const auto found = std::ranges::find(all, name, &Keyword::name);
    return found == all.end() ? nullptr : &*found;
}

plugin::Bindings Keywords::bind(const Program& program, std::uint64_t firstSample, bool starts) {
    const plugin::Description& description = program.description();
    if (std::ranges::any_of(all, [](const Keyword& each) { return traitsOf(each.role).perSample && !each.length; })) {
        length_ = commonLength([&](const Keyword& each) {
            const auto column = std::ranges::find(description.columns, each.name, &plugin::Column::name);
            return column != description.columns.end() && traitsOf(*column).perSample;
        });
    }
    plugin::Bindings bindings = program.constants;
    bindings.reserve(bindings.size() + all.size());
    for (const plugin::Column& column : description.columns) {
        const plugin::detail::RoleTraits& role = traitsOf(column);
        arrays.waits |= role.faults;
        if (const Keyword* const each = role.takes == Takes::Nothing ? nullptr : find(column.name)) {
            bindings.emplace_back(
                each->name, bound(*each, role.takes == Takes::Array && (role.writes || starts), firstSample, &column));
        }
    }
    return bindings;
}

plugin::detail::Bound Keywords::bound(const Keyword& each, bool written, std::uint64_t firstSample,
                                      const plugin::Column* column) {
    if (written && !each.isArray()) each.refuse("is written, so it must be an array with a value for each sample");
    if (each.object.is_valid()) {
        const auto place = each.object.attr("_place");
        const auto length = each.length ? each.length : length_;
        if (each.role != Role::Records) return nb::cast<plugin::detail::Bound>(place(gpu(), length, firstSample));
        if (column == nullptr || column->role != Role::Records) each.refuse("cannot be Records");
        return nb::cast<plugin::detail::Bound>(place(gpu(), length, firstSample, plugin::Column(*column), library()));
    }
    if (!each.constant.empty() && (!each.memory || gpu() != theCpu)) return each.constant;
    arrays.add(each, gpu(), written && !fresh_);
    return Values{{deviceOf(gpu()), each.memory, each.length.value_or(1), each.bytes()},
                  each.type,
                  each.components,
                  each.isArray() && (fresh_ || !each.readOnly),
                  each.form() == Takes::Value};
}

void Keywords::explain(const ColumnError& error) const {
    if (!error.mismatch) throw error;
    std::vector<std::string> unmarked;
    std::vector<std::string> immutable;
    for (const Keyword& each : all) {
        if (each.isArray() && each.components > 0 && !each.isVectors) unmarked.push_back(each.name);
        if (each.library != nullptr && each.library->immutable) immutable.push_back(each.name);
    }
    const auto& [rule, column, found, expected, other] = *error.mismatch;
    const nb::object words = nb::module_::import_("eagle._refusals")
                                 .attr("refuse_mismatch")(rule, column, found, expected, other, unmarked, immutable);
    if (words.is_none()) throw error;
    refuse(operation_, nb::cast<std::string>(words));
}

/// Whether it has more rows than columns, and nothing else shows that its columns are the samples.
bool Keywords::isAmbiguous(const Keyword& each) const {
    if (!each.looksTransposed() || onlyLength == each.length) return false;
    return std::ranges::none_of(all, [&](const Keyword& other) {
        return traitsOf(other.role).perSample && other.length == each.length &&
               (other.isVectors || other.components != each.components);
    });
}

/// It asks the library ahead of the call, for what would otherwise go by a wrong length.
std::optional<std::size_t> Keywords::commonLength(const std::function<bool(const Keyword&)>& counts) const try {
    detail::Binder binder(operation_, deviceOf(theCpu));
    std::optional<std::size_t> length;
    for (const Keyword& each : all) {
        if (each.length && counts(each)) binder.matchLength('"' + each.name + '"', length.emplace(*each.length));
    }
    return length;
} catch (const ColumnError& error) {
    explain(error);
}

}  // namespace eagle::python
