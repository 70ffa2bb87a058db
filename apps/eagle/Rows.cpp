#include "Rows.h"

namespace eagle::command {
namespace {

/// Whether a row comes with no value for a variable.
bool lacks(const Rows& rows, std::size_t row, std::size_t k) {
    const Variable& variable = rows.layout.variables[k];
    if (variable.isCount) return false;
    return variable.source ? std::ranges::binary_search(rows.gaps, std::pair{row, k}) : variable.isResult;
}

/// As InputBlock::listed has them; nothing if all rows run.
detail::Block listOfRunning(const Rows& rows) {
    if (rows.idle.empty()) return {};
    std::vector<std::uint32_t> listed{static_cast<std::uint32_t>(rows.count - rows.idle.size())};
    auto nextIdle = rows.idle.begin();
    for (std::size_t row = 0; row < rows.count; ++row) {
        if (nextIdle != rows.idle.end() && nextIdle->row == row) {
            ++nextIdle;
        } else {
            listed.push_back(row);
        }
    }
    listed.resize(rows.count + 1);
    return detail::Block::of(listed);
}

detail::Block startingTimes(const Rows& rows, std::size_t time) {
    std::vector<double> times(rows.count, rows.setup.settings.odeOption("from"));
    for (std::size_t row = 0; row < rows.count; ++row) {
        const std::optional<std::size_t> variable = lacks(rows, row, time) ? rows.layout.from : time;
        if (variable) times[row] = static_cast<double>(rows.at(*variable, row));
    }
    return detail::Block::of(times);
}

/// The output does not tell how many numbers a row has drawn, so it goes on beyond any that its steps could have.
detail::Block firstDraws(const Rows& rows) {
    std::vector<std::uint64_t> draws(rows.count);
    std::ranges::transform(rows.values[rows.layout.status - 1].as<std::uint32_t>(), draws.begin(),
                           [](std::uint64_t steps) { return steps << 32; });
    return detail::Block::of(draws);
}

/// A variable that the run has written, with the idle rows as they were read, and with earlier counts added on.
detail::Block merged(const Rows& rows, std::size_t k, const detail::Block& written) {
    const Variable& variable = rows.layout.variables[k];
    const detail::Block& read = rows.values[k];
    const std::size_t size = detail::sizeOf(variable.type);
    for (std::size_t row = 0; variable.isCount && variable.source && row < rows.count; ++row) {
        std::uint32_t& total = written.as<std::uint32_t>()[row];
        total += std::min(read.as<std::uint32_t>()[row], UINT32_MAX - total);
    }
    for (const Rows::Idle& each : rows.idle) {
        if (variable.source) std::memcpy(written.data() + each.row * size, read.data() + each.row * size, size);
        if (!variable.source && variable.isCount) written.as<std::uint32_t>()[each.row] = 0;
    }
    return written;
}

void writeGap(io::TableWriter& output, io::Format format, NumberType type) {
    const std::uint64_t standIn = bitsOf(standInFor(type), type);
    format == io::Format::Csv ? output.text("") : output.number(type, &standIn);
}

}  // namespace

long double standInFor(NumberType type) {
    return detail::withType(type, []<class T>(T) -> long double {
        using Limits = std::numeric_limits<T>;
        if (!Limits::is_integer) return NAN;
        return Limits::is_signed || std::is_same_v<T, bool> ? Limits::min() : Limits::max();
    });
}

std::size_t Rows::bytesEach() const {
    std::size_t bytes = layout.carried.size() * sizeof(std::size_t) + (layout.continues ? sizeof(Idle) : 0);
    for (const Variable& variable : layout.variables) bytes += variable.source ? detail::sizeOf(variable.type) : 0;
    for (const Variable& variable : setup.written) bytes += setup.request.output ? detail::sizeOf(variable.type) : 0;
    return bytes;
}

long double Rows::at(std::size_t variable, std::size_t row) const {
    const NumberType type = layout.variables[variable].type;
    return detail::widen(type, values[variable].data() + row * detail::sizeOf(type));
}

detail::Blocks Rows::input() const {
    const bool goesOn = continued > 0;
    for (const Column& column : setup.description.columns) {
        if (!goesOn || !isUnstored(column)) continue;
        detail::fail("the input", "its unfinished rows cannot go on, since no table holds their ", name(column.role),
                     " column ", column.name,
                     ". Run the first input again with more steps, or make that column a state");
    }
    detail::Blocks blocks(InputBlock::firstVariable);
    for (std::size_t k = 0; k < layout.ownVariables; ++k)
        blocks.push_back(goesOn || !layout.variables[k].isResult ? values[k] : detail::Block{});
    if (layout.from) blocks[InputBlock::from] = values[*layout.from];
    if (layout.to) blocks[InputBlock::to] = values[*layout.to];
    blocks[InputBlock::listed] = listOfRunning(*this);
    if (layout.continues && layout.time) blocks[InputBlock::from] = startingTimes(*this, *layout.time);
    if (goesOn) blocks[InputBlock::draws] = firstDraws(*this);
    return blocks;
}

detail::Blocks Rows::contents() {
    detail::Blocks all = values;
    all.push_back(listOfRunning(*this));
    all.push_back({{std::shared_ptr<void>(), reinterpret_cast<std::byte*>(carried.data())}, carried.size()});
    return all;
}

void Rows::write(io::TableWriter& output, io::Format format, const detail::Blocks& result) const {
    const std::vector<Variable>& variables = layout.variables;
    detail::Blocks latest = values;
    for (std::size_t k = 0; k < setup.written.size(); ++k) {
        const auto own = std::ranges::find(variables, setup.written[k].heading, &Variable::heading) - variables.begin();
        latest[own] = merged(*this, own, result[1 + setup.summarised() + k]);
    }
    std::vector<std::size_t> sizes(variables.size());
    std::ranges::transform(variables, sizes.begin(), detail::sizeOf, &Variable::type);

    std::array<std::string, 256> statusNames;
    const std::size_t* bound = bounds.data();
    auto nextIdle = idle.begin();
    for (std::size_t row = 0; row < count; ++row) {
        const bool isIdle = nextIdle != idle.end() && nextIdle->row == row;
        for (const auto& [k, isCarried] : std::span(layout.origins).first(layout.origins.size() - 1)) {
            if (isIdle && k && lacks(*this, row, *k) && (!isCarried || format == io::Format::Csv)) {
                writeGap(output, format, variables[*k].type);
            } else if (k && !isCarried) {
                output.number(variables[*k].type, latest[*k].data() + row * sizes[*k]);
            } else {
                output.copy({carried.data() + bound[0], bound[1] - bound[0]});
            }
            bound += isCarried;
        }
        const Status status = isIdle ? (nextIdle++)->status : latest[layout.status].as<Status>()[row];
        std::string& statusName = statusNames[static_cast<std::size_t>(status)];
        if (statusName.empty()) statusName = nameOf(status);
        output.text(statusName).endRow();
    }
}

}  // namespace eagle::command
