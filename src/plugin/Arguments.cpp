#include "Arguments.h"

#include <eagle/core/detail/Narrow.h>
#include <eagle/plugin/Columns.h>

namespace eagle::plugin::detail {
namespace {

using eagle::detail::ColumnError;
using eagle::detail::sizeOf;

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
        if (traitsOf(*column).takes == Takes::Nothing)
            refuse(*column, " takes no binding; set the Part's firstSample instead");
        if (std::exchange(bound_[placeOf(*column)], &binding.bound()) != nullptr) refuse(*column, " is given twice");
    }
}

Slots Arguments::ofBody(eagle::detail::KernelHandle orderKernel) && {
    orderKernel_ = orderKernel;
    for (const Column& column : code_.description.columns) add(column, traitsOf(column).writes);
    return finish();
}

Slots Arguments::ofStart(const Random& random) && {
    slots_.add(EagleIndexSlot{binder_.bindFirstIndex()});
    binder_.nameNext("the starting body's Random");
    addRandom(random);
    for (const Column& column : code_.description.columns) {
        if (traitsOf(column).atStart) add(column, true);
    }
    return finish();
}

void Arguments::add(const Column& column, bool writes) {
    binder_.nameNext(ownerOf(column));
    switch (column.role) {
        case Role::State:
        case Role::Input:
        case Role::Output:
            addArray(column, writes);
            break;
        // begin: local
        case Role::Parameter:
        case Role::Local:
            addValue(column);
            break;
        // end: local
        case Role::Table:
            addTable(column);
            break;
        case Role::Index:
            slots_.add(EagleIndexSlot{binder_.bindFirstIndex()});
            break;
        case Role::Random:
            addRandom(streamsFor(column));
            break;
        case Role::Tally:
            addTally(column);
            break;
        case Role::Row:
        case Role::InputRow:
            addRow(column, writes);
            break;
        case Role::Records:
            addRecords(column);
            break;
        case Role::Stack:
            addStack(column);
            break;
    }
}

void Arguments::addArray(const Column& column, bool writes) {
    const Values& values = valuesFor(column, false, "an array with a value for each sample");
    if (writes && !values.writable) refuse(column, " is written, but was given as read-only", "read-only");
    binder_.perSample(values.buffer, writes, sizeOf(column.type));
    slots_.add(EagleArraySlot{values.buffer.memory.get(), values.buffer.length});
    if (column.role != Role::Output) return;
    if (code_.abi() > 1) {
        slots_.add(decltype(EagleOutputSlot::goesOn){values.goesOn});
    } else if (values.goesOn) {
        refuse(column, " cannot go on from an earlier run, since release 0.1.0 built this plugin; build it again");
    }
}

void Arguments::addValue(const Column& column) {
    constexpr const char* wanted = "one value for all samples";
    const Bound* const bound = bound_[placeOf(column)];
    EagleParameterSlot slot{};
    Constant numbers = column.defaultValue;
    if (const auto* const values = std::get_if<Values>(bound)) {
        if (!values->isScalar) refuse(column, text(" takes ", wanted), "not one value");
        binder_.use(valuesFor(column, true, wanted).buffer, false);
        slot.address = values->buffer.memory.get();
        numbers.assign(widthOf(column), 0);
    } else if (bound != nullptr || numbers.empty()) {
        numbers = boundTo<Constant>(column, wanted);
    }
    if (numbers.size() != widthOf(column))
        refuse(column, text(" has ", widthOf(column), " numbers, but was given ", numbers.size()));

    std::vector<std::byte> bytes(numbers.size() * sizeOf(column.type));
    for (std::size_t c = 0; c < numbers.size(); ++c) {
        if (!eagle::detail::narrow(numbers[c], column.type, &bytes[c * sizeOf(column.type)]))
            refuse(column, text(" is ", name(column.type), ", which cannot hold ", numbers[c]));
    }
    slots_.add(slot);
    slots_.add(std::span(bytes));
}

void Arguments::addTable(const Column& column) {
    if (isCheck(column)) {
        const eagle::detail::FaultSlot& faults = binder_.faults();
        slots_.add(EagleTableSlot{nullptr, 0, faults.taken, faults.record, &column.name[checkPrefix.size()], 0});
        return;
    }
    const Buffer& buffer = valuesFor(column, false, "an array").buffer;
    binder_.use(buffer, false);
    slots_.add(checkedSlot(column, buffer.memory.get(), buffer.length));
}

void Arguments::addRow(const Column& column, bool writes) {
    const Values& values = valuesFor(column, false, "an array with a row for each sample");
    if (writes && !values.writable) refuse(column, " is written, but was given as read-only", "read-only");
    const std::size_t samples = binder_.rows(values.buffer, writes, column.components, sizeOf(column.type));
    slots_.add(EagleRowSlot{checkedSlot(column, values.buffer.memory.get(), column.components), samples});
}

void Arguments::addRecords(const Column& column) {
    const auto& [store, type, components, raises] = boundTo<Rows>(column, "Records");
    requireType(column, type, components);
    const auto origin = raises ? originOf(checkedSlot(column, nullptr, 0)) : eagle::detail::FaultOrigin{};
    slots_.add(store->bind(binder_, binder_.next(), origin, orderKernel_));
}

void Arguments::addStack(const Column& column) {
    constexpr const char* wanted = "a stack's depth";
    auto depth = static_cast<std::int64_t>(column.depth);
    if (bound_[placeOf(column)] != nullptr) {
        const auto& given = boundTo<Constant>(column, wanted);
        if (given.size() != 1 || !eagle::detail::narrow(given[0], NumberType::Int64, &depth))
            refuse(column, text(" takes ", wanted));
    }
    const auto [data, holders] = eagle::detail::bindStacks(binder_, depth, widthOf(column) * sizeOf(column.type));
    slots_.add(EagleStackSlot{checkedSlot(column, data, depth), holders});
}

EagleTableSlot Arguments::checkedSlot(const Column& column, const void* data, std::size_t length) const {
    const eagle::detail::FaultSlot& faults = binder_.faults();
    const std::size_t k = placeOf(column);
    return {data, length, faults.taken, faults.record, code_.labels[k].c_str(), static_cast<std::int64_t>(k + 1)};
}

const eagle::detail::Streams& Arguments::streamsFor(const Column& column) const {
    using eagle::detail::className;
    const std::string wanted = text("a ", className(column.generator));
    const auto& streams = boundTo<eagle::detail::Streams>(column, wanted.c_str());
    if (eagle::detail::Handles::column(streams).generator != column.generator) {
        refuse(column, text(" takes ", wanted, ", whose generator is ", name(column.generator)));
    }
    return streams;
}

void Arguments::addRandom(const eagle::detail::Streams& streams) {
    const auto [seed, first, second, table] = bindStreams(binder_, streams);
    slots_.add(EagleRandomSlot{seed, first, second});
    if (table.entries == nullptr) return;
    const auto& [faults, operation, column] = table.origin;
    slots_.add(
        EagleTableSlot{table.entries, table.dimensions, faults.taken, faults.record, code_.name.c_str(), column});
}

void Arguments::addTally(const Column& column) {
    const auto& tally = boundTo<Tally>(column, "a Tally");
    if (tally.size() != column.bins) refuse(column, text(" has ", column.bins, " bins, but was given ", tally.size()));
    const auto view = viewOf(binder_, tally);
    const auto& [bins, places, tinyPlaces, perUnit] = view.layout;
    const auto& [low, high, held, heldEach, holders] = view.cells;
    slots_.add(EagleTallySlot{view.firstSample, bins, places, tinyPlaces, perUnit, low, high, held, heldEach, holders});
    if (code_.abi() > 1) slots_.add(EagleAxesSlot{view.axes});
}

Slots Arguments::finish() {
    if (binder_.length() > 0 && binder_.length() - 1 > UINT64_MAX - binder_.firstSample()) {
        fail(binder_.operation.name, binder_.length(), " samples from index ", binder_.firstSample(),
             " on would pass the last index; was firstSample negative?");
    }
    return std::move(slots_);
}

template <class Wanted> const Wanted& Arguments::boundTo(const Column& column, const char* wanted) const {
    const Bound* const bound = bound_[placeOf(column)];
    if (bound == nullptr) refuse(column, text(" is missing; it takes ", wanted));
    const auto* const value = std::get_if<Wanted>(bound);
    if (value == nullptr) refuse(column, text(" takes ", wanted));
    return *value;
}

const Values& Arguments::valuesFor(const Column& column, bool scalar, const char* wanted) const {
    const auto& values = boundTo<Values>(column, wanted);
    if (values.isScalar != scalar) refuse(column, text(" takes ", wanted));
    requireType(column, values.type, values.components);
    return values;
}

void Arguments::requireType(const Column& column, NumberType type, int components) const {
    if (type == column.type && components == column.components) return;
    const std::string cause =
        text(" holds ", typeName(column.type, column.components), ", but was given ", typeName(type, components));
    if (traitsOf(column).takes == Takes::Value) refuse(column, cause);
    if (type != column.type) refuse(column, cause, "type", text(name(type)), text(name(column.type)));
    refuse(column, cause, "components", text(components), text(column.components));
}

/// With a rule, the error is also a Mismatch.
void Arguments::refuse(const Column& column, const std::string& cause, const char* rule, std::string found,
                       std::string expected) const {
    const std::string words = text(name(column.role), " column ", ownerOf(column), cause);
    if (rule == nullptr) throw ColumnError(binder_.operation.name, words);
    throw ColumnError(binder_.operation.name, words, {rule, ownerOf(column), std::move(found), std::move(expected)});
}

}  // namespace eagle::plugin::detail
