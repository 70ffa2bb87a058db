// Reads the input into chunks, and decides for each row whether it runs.
#pragma once

#include "Intake.h"
#include "Rows.h"

namespace eagle::command {

class RowReader {
public:
    RowReader(const Job& job, const Layout& layout, io::TableReader& table)
        : job_(job), layout_(layout), intake_(table) {
        for (std::size_t k = 0; k < layout.lanes.size(); ++k) {
            const Lane& lane = layout.lanes[k];
            if (lane.source) readings_.push_back({k, intake_.use(*lane.source, lane.type), detail::sizeOf(lane.type)});
        }
    }

    /// The next rows: fewer than `most` if the input ends, or if the text that passes through reaches `mostText` bytes.
    Rows read(std::size_t most, std::size_t mostText) {
        Rows rows(layout_, 0);
        for (const Reading& reading : readings_) rows.lanes[reading.lane] = detail::Block::unset(most * reading.size);
        rows.bounds.reserve(most * layout_.carried.size() + 1);
        for (; rows.count < most && rows.carried.size() < mostText && intake_.next(); ++rows.count) readRow(rows);
        for (const Reading& reading : readings_) rows.lanes[reading.lane].size = rows.count * reading.size;
        return rows;
    }

private:
    struct Reading {
        std::size_t lane;
        std::size_t number;  // the Intake's
        std::size_t size;
    };

    void readRow(Rows& rows) {
        const io::TableReader& table = intake_.table;
        table.checkRow();
        const Status earlier = layout_.replaced.empty() ? Status::Running : earlierStatus();
        const std::optional<std::size_t> lacking = readNumbers(rows, earlier);
        const bool isFinished = layout_.continues && Goal().isMetBy(earlier) && !hasFartherToGo(rows, earlier);
        if (lacking && !isFinished) intake_.noteInvalid(table.describe(*lacking), " is missing, so the row is invalid");
        for (const std::size_t column : layout_.carried) {
            rows.carried.append(layout_.isGuarded ? unguarded(table.cell(column)) : table.cell(column));
            rows.bounds.push_back(rows.carried.size());
        }

        const std::optional<std::string> doubt = intake_.endRow();
        if (doubt && !isFinished) intake_.noteInvalid(*doubt, ", so it is invalid; rename it if it is a sample");
        if (isFinished || lacking || doubt) rows.idle.push_back({rows.count, isFinished ? earlier : invalid});
    }

    /// Returns the first column that lacks a value. Only a row that has not run yet may lack results.
    std::optional<std::size_t> readNumbers(Rows& rows, Status earlier) {
        std::optional<std::size_t> lacking;
        for (const auto& [k, number, size] : readings_) {
            const Lane& lane = layout_.lanes[k];
            std::byte* const value = rows.lanes[k].data() + rows.count * size;
            if (intake_.read(number, value) && (earlier != invalid || !isStandIn(lane.type, value))) continue;
            std::memset(value, 0, size);
            rows.gaps.push_back({rows.count, k});
            const bool isNeeded = !lane.isResult || (earlier != Status::Running && earlier != invalid);
            if (isNeeded && !lacking) lacking = lane.source;
        }
        return lacking;
    }

    /// Whether a .npy file has put this in the place of a missing value. Its NaN also survives a trip through CSV.
    bool isStandIn(NumberType type, const void* value) const {
        const long double number = detail::widen(type, value);
        return std::isnan(number) || (intake_.table.format() == io::Format::Npy && number == standInFor(type));
    }

    /// An ODE's row is done only with the span that it was given.
    bool hasFartherToGo(const Rows& rows, Status earlier) const {
        if (!layout_.time || earlier != Status::Done) return false;
        const NumberType type = layout_.lanes[*layout_.time].type;
        const long double end = layout_.to ? rows.at(*layout_.to, rows.count) : job_.options.to.value;
        return rows.at(*layout_.time, rows.count) != (type == NumberType::Float32 ? static_cast<float>(end) : end);
    }

    /// Only a status that a run writes shows that a row's results are an earlier run's. A row added since has none.
    Status earlierStatus() const {
        static const auto statuses = [] {
            std::map<std::string, Status, std::less<>> byName;
            for (int code = 0; code <= UINT8_MAX; ++code)
                byName.emplace(nameOf(static_cast<Status>(code)), static_cast<Status>(code));
            return byName;
        }();
        const io::TableReader& table = intake_.table;
        const std::size_t column = layout_.replaced.back();
        if (const auto found = statuses.find(table.text(column)); found != statuses.end()) return found->second;
        const auto isEmpty = [&](std::size_t each) { return io::detail::isMissing(table.text(each)); };
        if (std::ranges::all_of(layout_.replaced, isEmpty)) return Status::Running;
        table.reject(column,
                     "is no status of an earlier run, and would be lost, as the run adds steps and status; rename or "
                     "remove those columns");
    }

    const Job& job_;
    const Layout& layout_;
    Intake intake_;
    std::vector<Reading> readings_;
};

}  // namespace eagle::command
