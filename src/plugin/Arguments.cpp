#include "Arguments.h"

#include <eagle/core/detail/Narrow.h>

#include "Names.h"

namespace eagle::plugin::detail {
namespace {

using eagle::detail::sizeOf;
using eagle::detail::text;

std::string typeName(NumberType type, int components) {
    return components == 0 ? std::string(name(type)) : text("a Vec of ", components, ' ', name(type));
}

std::string ownerOf(const Column& column) { return '"' + column.name + '"'; }

}  // namespace

Arguments::Arguments(const Code& code, Binder& binder, const Bindings& bindings)
    : code_(code), binder_(binder), bound_(code.description.columns.size()) {
    const std::vector<Column>& columns = code.description.columns;
    for (const Binding& binding : bindings) {
        const auto column = std::ranges::find(columns, binding.name, &Column::name);
        if (column == columns.end()) {
            std::vector<std::string> names(columns.size());
            std::ranges::transform(columns, names.begin(), &Column::name);
            throw ColumnError(binder.operation.name,
                              text("there is no column ", inQuotes(binding.name), "; the plugin has ", joined(names)));
        }
        if (isCheck(*column)) refuse(*column, " takes no binding");
        if (column->role == Role::Index) refuse(*column, " takes no binding; set the Part's firstSample instead");
        if (std::exchange(bound_[column - columns.begin()], &binding.value_) != nullptr)
            refuse(*column, " is given twice");
    }
}

template <class... Parts> void Arguments::refuse(const Column& column, const Parts&... cause) const {
    throw ColumnError(binder_.operation.name, text(name(column.role), " column ", ownerOf(column), cause...));
}

template <class Wanted> const Wanted& Arguments::boundTo(const Column& column, const char* wanted) const {
    const Bound* const bound = bound_[&column - code_.description.columns.data()];
    if (bound == nullptr) refuse(column, " is missing; it takes ", wanted);
    const auto* const value = std::get_if<Wanted>(bound);
    if (value == nullptr) refuse(column, " takes ", wanted);
    return *value;
}

const Values& Arguments::valuesFor(const Column& column, bool scalar, const char* wanted) const {
    const auto& values = boundTo<Values>(column, wanted);
    if (values.isScalar != scalar) refuse(column, " takes ", wanted);
    if (values.type != column.type || values.components != column.components) {
        refuse(column, " holds ", typeName(column.type, column.components), ", but was given ",
               typeName(values.type, values.components));
    }
    return values;
}

void Arguments::addColumn(std::size_t k, bool writesInputs) {
    const Column& column = code_.description.columns[k];
    switch (column.role) {
        case Role::State:
        case Role::Output:
            addArray(column, true);
            break;
        case Role::Input:
            addArray(column, writesInputs);
            break;
        case Role::Parameter:
            addParameter(column);
            break;
        case Role::Table:
            addTable(k);
            break;
        case Role::Index:
            addIndex();
            break;
        case Role::Random:
            addRandom(ownerOf(column), boundTo<Random>(column, "a Random"));
            break;
        case Role::Tally:
            addTally(column);
            break;
    }
}

void Arguments::addArray(const Column& column, bool writes) {
    const Values& values = valuesFor(column, false, "an array with a value for each sample");
    if (writes && !values.writable) refuse(column, " is written, but was given as read-only");
    binder_.perSample(ownerOf(column), values.buffer, writes, sizeOf(column.type));
    add(EagleArraySlot{values.buffer.memory.get(), values.buffer.length});
    if (column.role != Role::Output) return;
    if (code_.abi() > 1) {
        add(decltype(EagleOutputSlot::goesOn){values.goesOn});
    } else if (values.goesOn) {
        refuse(column, " cannot go on from an earlier run, since release 0.1.0 built this plugin; build it again");
    }
}

void Arguments::addParameter(const Column& column) {
    constexpr const char* wanted = "one value for all samples";
    const Bound* const bound = bound_[&column - code_.description.columns.data()];
    EagleParameterSlot slot{};
    Constant numbers = column.defaultValue;
    if (bound != nullptr && std::holds_alternative<Values>(*bound)) {
        const Buffer& buffer = valuesFor(column, true, wanted).buffer;
        binder_.own(ownerOf(column), buffer, false);
        slot.address = buffer.memory.get();
        numbers.assign(widthOf(column), 0);
    } else if (bound != nullptr || numbers.empty()) {
        numbers = boundTo<Constant>(column, wanted);
    }
    if (numbers.size() != widthOf(column))
        refuse(column, " has ", widthOf(column), " numbers, but was given ", numbers.size());

    std::vector<std::byte> bytes(numbers.size() * sizeOf(column.type));
    for (std::size_t c = 0; c < numbers.size(); ++c) {
        if (!eagle::detail::narrow(numbers[c], column.type, &bytes[c * sizeOf(column.type)]))
            refuse(column, " is ", name(column.type), ", which cannot hold ", numbers[c]);
    }
    add(slot);
    add(bytes.data(), bytes.size());
}

void Arguments::addTable(std::size_t k) {
    const Column& column = code_.description.columns[k];
    const eagle::detail::FaultSlot& faults = binder_.faults();
    if (isCheck(column)) {
        add(EagleTableSlot{nullptr, 0, faults.taken, faults.record, &column.name[checkPrefix.size()], 0});
        return;
    }
    const Buffer& buffer = valuesFor(column, false, "an array").buffer;
    binder_.own(ownerOf(column), buffer, false);
    add(EagleTableSlot{buffer.memory.get(), buffer.length, faults.taken, faults.record, code_.labels[k].c_str(),
                       static_cast<std::int64_t>(k + 1)});
}

void Arguments::addIndex() { add(EagleIndexSlot{binder_.bindFirstIndex()}); }

void Arguments::addRandom(const std::string& owner, const Random& random) {
    const auto column = random.as<double>();
    binder_.perSample(owner, column.counters, true, sizeof(std::uint64_t));
    const auto view = eagle::detail::bindStreams(binder_, column, owner);
    add(EagleRandomSlot{view.seed, view.draws, view.shifts});
}

void Arguments::addTally(const Column& column) {
    const auto& tally = boundTo<Tally>(column, "a Tally");
    if (tally.size() != column.bins) refuse(column, " has ", column.bins, " bins, but was given ", tally.size());
    const eagle::detail::TallyColumn& bins = eagle::detail::columnOf(tally);
    const auto& [layout, cells, buffer, census] = bins;
    binder_.own(ownerOf(column), buffer, true);
    add(EagleTallySlot{bins.enrol(binder_), layout.bins, layout.places, layout.tinyPlaces, layout.perUnit, cells.low,
                       cells.high, cells.held, cells.heldEach, cells.holders});
}

}  // namespace eagle::plugin::detail
