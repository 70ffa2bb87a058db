// Some consecutive rows in memory, on their way from the input to the output.
#pragma once

#include <array>
#include <cstring>
#include <set>

#include "Layout.h"

namespace eagle::command {

/// Its memory serves one set of rows after another.
class Chunk {
public:
    Chunk(const Layout& layout, std::optional<std::uint64_t> mostRows) : layout_(layout), lanes_(layout.lanes.size()) {
        std::size_t rowBytes = layout.carried.size() * sizeof(std::size_t);
        for (const Lane& lane : layout.lanes) rowBytes += sizes_.emplace_back(detail::sizeOf(lane.type));
        capacity_ = mostRows.value_or(std::clamp<std::size_t>(usualBytes / rowBytes, 1, usualRows));
        for (std::size_t k = 0; k < lanes_.size(); ++k) {
            lanes_[k] = std::make_unique_for_overwrite<std::byte[]>(capacity_ * sizes_[k]);
        }
    }

    std::uint64_t firstSample() const { return firstSample_; }
    std::size_t rows() const { return rows_; }
    std::byte* lane(std::size_t k) const { return lanes_[k].get(); }
    Status status(std::size_t row) const { return static_cast<Status>(lanes_[layout_.statusLane][row]); }

    /// Moves on to the input's next rows. Returns false if there are no more after them.
    bool read(io::TableReader& input) {
        moveOn();
        bool more = true;
        for (; rows_ < capacity_ && carried_.size() < usualBytes; ++rows_) {
            more = input.next();
            if (!more) break;
            input.checkRow();
            if (!layout_.replaced.empty()) checkReplaced(input);
            for (std::size_t k = 0; k < lanes_.size(); ++k) {
                const Lane& lane = layout_.lanes[k];
                if (lane.source) input.number(*lane.source, lane.type, at(k, rows_));
            }
            for (const std::size_t column : layout_.carried) {
                carried_.append(input.cell(column));
                bounds_.push_back(carried_.size());
            }
        }
        fill();
        return more;
    }

    /// The same for so many samples in all, which have no input.
    bool count(std::uint64_t samples) {
        moveOn();
        rows_ = std::min<std::uint64_t>(capacity_, samples - firstSample_);
        fill();
        return firstSample_ + rows_ < samples;
    }

    void write(io::TableWriter& output) const {
        std::array<std::string, 256> statusNames;
        const std::size_t* bound = bounds_.data();
        for (std::size_t row = 0; row < rows_; ++row) {
            for (const std::optional<std::size_t>& k : layout_.laneOf) {
                if (!k) {
                    output.copy({carried_.data() + bound[0], bound[1] - bound[0]});
                    ++bound;
                } else if (*k != layout_.statusLane) {
                    output.number(layout_.lanes[*k].type, at(*k, row));
                }
            }
            std::string& statusName = statusNames[static_cast<std::size_t>(status(row))];
            if (statusName.empty()) statusName = name(status(row));
            output.text(statusName).endRow();
        }
    }

private:
    // Enough rows to keep a GPU busy for most of each run, in a small part of any machine's memory.
    static constexpr std::size_t usualRows = std::size_t{1} << 20;
    static constexpr std::size_t usualBytes = std::size_t{64} << 20;

    std::byte* at(std::size_t k, std::size_t row) const { return lane(k) + row * sizes_[k]; }

    /// Only a status that a run writes shows that a row's results are an earlier run's. A row added since has none.
    void checkReplaced(const io::TableReader& input) const {
        static const auto statuses = [] {
            std::set<std::string, std::less<>> names;
            for (int code = 0; code <= UINT8_MAX; ++code) names.insert(name(static_cast<Status>(code)));
            return names;
        }();
        const auto isEmpty = [&](std::size_t column) { return input.text(column).empty(); };
        const std::size_t column = layout_.replaced.back();
        if (statuses.contains(input.text(column)) || std::ranges::all_of(layout_.replaced, isEmpty)) return;
        input.reject(column,
                     "is no status of an earlier run, and would be lost, as the run adds steps and status; rename or "
                     "remove those columns");
    }

    void moveOn() {
        firstSample_ += std::exchange(rows_, 0);
        carried_.clear();
        bounds_.assign(1, 0);
    }

    void fill() const {
        for (std::size_t k = 0; k < lanes_.size(); ++k) {
            const Lane& lane = layout_.lanes[k];
            if (!lane.fill || rows_ == 0) continue;
            io::detail::narrow(*lane.fill, lane.type, at(k, 0));
            for (std::size_t row = 1; row < rows_; ++row) std::memcpy(at(k, row), at(k, 0), sizes_[k]);
        }
    }

    const Layout& layout_;
    std::vector<std::unique_ptr<std::byte[]>> lanes_;
    std::vector<std::size_t> sizes_;  // of each lane's elements
    std::string carried_;             // the cells that pass through, row by row
    std::vector<std::size_t> bounds_;
    std::size_t capacity_;
    std::uint64_t firstSample_ = 0;
    std::size_t rows_ = 0;
};

}  // namespace eagle::command
