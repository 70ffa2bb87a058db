// A call's keyword arguments: the device that they decide, the key of their types, and their bindings for a plugin.
#pragma once

#include "Launch.h"

namespace eagle::python {

class Columns {
public:
    /// With `fresh`, the arrays that are written are copies which nothing else has seen, so even JAX's may be.
    Columns(const char* operation, const nb::dict& columns, bool fresh) : operation_(operation), fresh_(fresh) {
        given.reserve(columns.size());
        for (const auto [name, value] : columns) {
            const Given& each = given.emplace_back(operation, nb::cast<const char*>(name), value);
            if (each.gpu) requireDevice(*each.gpu, each.name.c_str(), "'");
        }
    }

    std::vector<Given> given;
    Launch launch;
    std::optional<std::size_t> onlyLength;  // of the flags that `only` was made from

    int gpu() const { return gpu_.value_or(theCpu); }

    void requireDevice(int device, const char* owner, const char* quote = "") {
        if (!gpu_) {
            gpu_ = device;
            gpuOwner_.append(quote).append(owner).append(quote);
        } else if (gpu_ != device) {
            refuse(operation_, quote, owner, quote, " is on the device ", deviceName(device), ", but ", gpuOwner_,
                   " is on ", deviceName(gpu()), ". Move the arrays to one device");
        }
    }

    /// Equal for calls that the same code serves. A call that `requireSampleAxis` refuses has one that no other has.
    std::string signature() const {
        std::string key = std::to_string(gpu());
        for (const Given& each : given) {
            key.append(
                {'\0', static_cast<char>(each.kind), static_cast<char>(each.type), static_cast<char>(each.weak)});
            key.append(reinterpret_cast<const char*>(&each.components), sizeof each.components);
            key += each.name;
            if (isAmbiguous(each)) key.append({'\0', '?'});
        }
        return key;
    }

    /// A plugin's declaration settles the axis, so only calls without one need this.
    void requireSampleAxis(const Given& each) const {
        if (!isAmbiguous(each)) return;
        each.refuseShape(each.components, each.length.value_or(0), "; if its columns are, with sample_axis=1");
    }

    const Given* find(std::string_view name) const {
        const auto found = std::ranges::find(given, name, &Given::name);
        return found == given.end() ? nullptr : &*found;
    }

    /// Checks each of the plugin's columns that was given. The plugin itself says which it misses.
    plugin::Bindings bind(const plugin::Description& description, std::uint64_t firstSample,
                          bool writesInputs = false) {
        using enum plugin::Role;
        std::vector<std::pair<const Given*, bool>> used;  // and whether it is written
        for (const plugin::Column& column : description.columns) {
            launch.waits |= column.role == Table;
            const Given* const each = column.role == Index ? nullptr : find(column.name);
            if (each == nullptr) continue;
            const bool writes = column.role == State || column.role == Output || (column.role == Input && writesInputs);
            if (each->length && !each->object.is_valid()) requireType(*each, column);
            if (each->length && column.role != Table && column.role != Parameter) requireLength(*each);
            if (writes) requireWritable(*each);
            for (const auto& [other, otherWrites] : used) requireApart(*other, otherWrites, *each, writes);
            used.emplace_back(each, writes);
        }
        plugin::Bindings bindings;
        bindings.reserve(used.size());
        for (const auto& [each, writes] : used) bindings.emplace_back(each->name, bound(*each, writes, firstSample));
        return bindings;
    }

    plugin::detail::Bound bound(const Given& each, bool writes, std::uint64_t firstSample = 0) {
        if (each.object.is_valid()) {
            const nb::object placed = each.object.attr("_place")(gpu(), length(), firstSample);
            if (each.kind == Kind::Random) return nb::cast<Random>(placed);
            if (each.kind == Kind::Tally) return nb::cast<Tally>(placed);
            return nb::cast<Values>(placed);
        }
        if (!each.constant.empty() && (!each.memory || gpu() != theCpu)) return each.constant;
        launch.add(each.library);
        if (writes && !fresh_) launch.addWritten(each.library, each.array);
        const Device& device = deviceOf(gpu());
        if (gpu() != theCpu) launch.addGpuArray(device, {each.memory, each.bytes()});
        return Values{{device, each.memory, each.length.value_or(1), each.bytes()},
                      each.type,
                      each.components,
                      writes,
                      each.kind == Kind::Scalar};
    }

    std::optional<std::size_t> length() const { return first_ != nullptr ? first_->length : std::nullopt; }

    void requireLength(const Given& each) {
        if (first_ == nullptr) first_ = &each;
        if (each.length == first_->length) return;
        const Given& vectors = each.components > first_->components ? each : *first_;
        each.refuse(
            "has the length ", each.length.value_or(0), ", but '", first_->name, "' has ", length().value_or(0),
            ". Every column needs one value for each sample; wrap an array to look values up in as eagle.table(...)",
            vectors.components > 0 && !vectors.marked ? ". " + vectors.transposing() : "");
    }

private:
    /// Whether it has more rows than columns, and nothing else shows that its columns are the samples.
    bool isAmbiguous(const Given& each) const {
        if (!each.looksTransposed() || onlyLength == each.length) return false;
        return std::ranges::none_of(given, [&](const Given& other) {
            const bool counts = other.kind == Kind::Array || other.kind == Kind::Random;
            return counts && other.length == each.length && (other.marked || other.components != each.components);
        });
    }

    static void requireType(const Given& each, const plugin::Column& column) {
        if (column.role == plugin::Role::Parameter)
            each.refuse("is one value for all samples: pass a number, a tuple or an eagle.Scalar");
        if (column.role == plugin::Role::Random || column.role == plugin::Role::Tally) return;
        if (each.type != column.type) {
            each.refuse("has the dtype ", name(each.type), ", but the kernel takes ", name(column.type),
                        ". Pass a converted copy, such as ", each.name, ".astype(\"", name(column.type), "\")");
        }
        if (each.components != column.components) {
            const auto shape = [](int components) { return components > 0 ? text('(', components, ", n)") : "(n,)"; };
            each.refuse("has the shape ", shape(each.components), ", but the kernel takes ", shape(column.components),
                        column.components > 0 && each.components > 0 ? ". " + each.transposing() : "");
        }
    }

    void requireWritable(const Given& each) const {
        if (each.kind != Kind::Array) each.refuse("is written, so it must be an array with a value for each sample");
        if (each.readOnly && !fresh_) {
            each.refuse("is read-only, but the kernel writes it. Pass in_place=False to get new arrays",
                        each.library->immutable ? "" : ", or pass a copy");
        }
    }

    void requireApart(const Given& a, bool writesA, const Given& b, bool writesB) const {
        if (!a.memory || !b.memory) return;
        if (!detail::conflict({a.memory.get(), a.bytes(), writesA}, {b.memory.get(), b.bytes(), writesB})) return;
        refuse(operation_, '\'', a.name, "' and '", b.name, "' overlap in memory, and the kernel writes '",
               writesA ? a.name : b.name, "'. Pass a copy for one of them");
    }

    const char* operation_;
    bool fresh_;
    std::optional<int> gpu_;
    std::string gpuOwner_;
    const Given* first_ = nullptr;
};

}  // namespace eagle::python
