// A chunk's rows on the first rank, on their way from the input to the output.
#pragma once

#include "Job.h"

namespace eagle::command {

/// What a .npy file, which has no empty cells, holds for a missing value: NaN, false, or a type's least likely integer.
inline long double standInFor(NumberType type) {
    return detail::withType(type, []<class T>(T) -> long double {
        using Limits = std::numeric_limits<T>;
        if (!Limits::is_integer) return NAN;
        return Limits::is_signed || std::is_same_v<T, bool> ? Limits::min() : Limits::max();
    });
}

class Rows {
public:
    Rows(const Layout& layout, std::size_t rows) : count(rows), lanes(layout.lanes.size()), layout_(layout) {}

    struct Idle {
        std::size_t row;
        Status status;  ///< invalid, or that with which an earlier run finished it
    };

    struct Gap {
        std::size_t row;
        std::size_t lane;

        auto operator<=>(const Gap&) const = default;
    };

    std::size_t count;
    detail::Blocks lanes;  ///< those that have a source
    std::string carried;   ///< the cells that pass through, row by row
    std::vector<std::size_t> bounds{0};
    std::vector<Idle> idle;     ///< the rows that do not run, in order
    std::vector<Gap> gaps;      ///< the missing values, in order, whose lanes hold 0
    std::size_t continued = 0;  ///< how many rows go on from an earlier run

    /// Of host memory, beside the text.
    static std::size_t bytesEach(const Job& job, const Layout& layout) {
        std::size_t bytes = layout.carried.size() * sizeof(std::size_t) + (layout.continues ? sizeof(Idle) : 0);
        for (const Lane& lane : layout.lanes) bytes += lane.source ? detail::sizeOf(lane.type) : 0;
        for (const Lane& lane : job.written) bytes += job.request.output ? detail::sizeOf(lane.type) : 0;
        return bytes;
    }

    long double at(std::size_t lane, std::size_t row) const {
        const NumberType type = layout_.lanes[lane].type;
        return detail::widen(type, lanes[lane].data() + row * detail::sizeOf(type));
    }

    /// As a Runner takes them.
    detail::Blocks task(const Job& job) const {
        const bool goesOn = continued > 0;
        detail::Blocks blocks(Task::firstLane);
        for (std::size_t k = 0; k < layout_.ownLanes; ++k)
            blocks.push_back(goesOn || !layout_.lanes[k].isResult ? lanes[k] : detail::Block{});
        if (layout_.from) blocks[Task::from] = lanes[*layout_.from];
        if (layout_.to) blocks[Task::to] = lanes[*layout_.to];
        if (!idle.empty()) blocks[Task::listed] = detail::Block::of(running());
        if (layout_.continues && layout_.time) blocks[Task::from] = startingTimes(job, *layout_.time);
        if (goesOn) blocks[Task::draws] = firstDraws();
        return blocks;
    }

    /// Of all that was read.
    std::uint32_t checksum() const {
        using plugin::detail::checksumOf;
        std::uint32_t sum = 0;
        for (const detail::Block& lane : lanes) sum = checksumOf(lane.text(), sum);
        if (!idle.empty()) sum = checksumOf(detail::Block::of(running()).text(), sum);
        return checksumOf(carried, sum);
    }

    /// Makes a finished chunk's counts, which have the idle rows under this status, into those of the output.
    void recount(StatusCounts& counts, Status ofIdle) const {
        counts[static_cast<std::size_t>(ofIdle)] -= idle.size();
        for (const Idle& each : idle) ++counts[static_cast<std::size_t>(each.status)];
    }

    /// With the results of a finished chunk.
    void write(io::TableWriter& output, io::Format format, const Job& job, const detail::Blocks& result) const {
        detail::Blocks values = lanes;
        for (std::size_t k = 0; k < job.written.size(); ++k) {
            const auto lane = std::ranges::find(layout_.lanes, job.written[k].heading, &Lane::heading);
            values[lane - layout_.lanes.begin()] = merged(lane - layout_.lanes.begin(), result[job.laneBlock(k)]);
        }
        std::vector<std::size_t> sizes;
        sizes.reserve(values.size());
        for (const Lane& lane : layout_.lanes) sizes.push_back(detail::sizeOf(lane.type));

        std::array<std::string, 256> statusNames;
        const std::size_t* bound = bounds.data();
        auto nextIdle = idle.begin();
        for (std::size_t row = 0; row < count; ++row) {
            const bool isIdle = nextIdle != idle.end() && nextIdle->row == row;
            for (const auto& [k, isCarried] : std::span(layout_.origins).first(layout_.origins.size() - 1)) {
                if (isIdle && k && lacks(row, *k) && (!isCarried || format == io::Format::Csv)) {
                    writeGap(output, format, layout_.lanes[*k].type);
                } else if (k && !isCarried) {
                    output.number(layout_.lanes[*k].type, values[*k].data() + row * sizes[*k]);
                } else {
                    output.copy({carried.data() + bound[0], bound[1] - bound[0]});
                }
                bound += isCarried;
            }
            const Status status = isIdle ? (nextIdle++)->status : values[layout_.statusLane].as<Status>()[row];
            std::string& statusName = statusNames[static_cast<std::size_t>(status)];
            if (statusName.empty()) statusName = nameOf(status);
            output.text(statusName).endRow();
        }
    }

private:
    /// As Task::listed has them.
    std::vector<std::uint32_t> running() const {
        std::vector<std::uint32_t> listed{static_cast<std::uint32_t>(count - idle.size())};
        auto nextIdle = idle.begin();
        for (std::size_t row = 0; row < count; ++row) {
            if (nextIdle != idle.end() && nextIdle->row == row) {
                ++nextIdle;
            } else {
                listed.push_back(row);
            }
        }
        listed.resize(count + 1);
        return listed;
    }

    detail::Block startingTimes(const Job& job, std::size_t time) const {
        std::vector<double> times(count, job.options.from.value);
        for (std::size_t row = 0; row < count; ++row) {
            const std::optional<std::size_t> lane = lacks(row, time) ? layout_.from : time;
            if (lane) times[row] = static_cast<double>(at(*lane, row));
        }
        return detail::Block::of(times);
    }

    /// The output does not tell how many numbers a row has drawn, so it goes on beyond any that its steps could have.
    detail::Block firstDraws() const {
        std::vector<std::uint64_t> draws(count);
        std::ranges::transform(lanes[layout_.stepsLane()].as<std::uint32_t>(), draws.begin(),
                               [](std::uint64_t steps) { return steps << 32; });
        return detail::Block::of(draws);
    }

    /// A lane that the run has written, with the idle rows as they were read, and with earlier counts added on.
    detail::Block merged(std::size_t k, const detail::Block& written) const {
        const Lane& lane = layout_.lanes[k];
        const std::size_t size = detail::sizeOf(lane.type);
        for (std::size_t row = 0; lane.isCount && lane.source && row < count; ++row) {
            std::uint32_t& total = written.as<std::uint32_t>()[row];
            total += std::min(lanes[k].as<std::uint32_t>()[row], UINT32_MAX - total);
        }
        for (const Idle& each : idle) {
            if (lane.source) std::memcpy(written.data() + each.row * size, lanes[k].data() + each.row * size, size);
            if (!lane.source && lane.isCount) written.as<std::uint32_t>()[each.row] = 0;
        }
        return written;
    }

    static void writeGap(io::TableWriter& output, io::Format format, NumberType type) {
        const std::uint64_t standIn = bitsOf(standInFor(type), type);
        format == io::Format::Csv ? output.text("") : output.number(type, &standIn);
    }

    /// Whether a row comes with no value for a lane.
    bool lacks(std::size_t row, std::size_t k) const {
        const Lane& lane = layout_.lanes[k];
        if (lane.isCount) return false;
        return lane.source ? std::ranges::binary_search(gaps, Gap{row, k}) : lane.isResult;
    }

    const Layout& layout_;
};

}  // namespace eagle::command
