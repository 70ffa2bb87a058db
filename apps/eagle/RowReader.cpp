// Reads the input into chunks, and decides for each row whether it runs.
//
// An input with both steps and status is an earlier output, provided that each row has one of EAGLE's statuses or no
// results at all. A row that was invalid, or has no results, starts if its values are all there now. A stand-in from
// .npy still counts as missing, unless the user has cleared the status. An ODE's row that is done at a time other than
// its `to` goes on, and a `from` that puts its time outside the span is refused.
#include "NumberReader.h"
#include "Rows.h"

namespace eagle::command {
namespace {

using Reading = NumberReader::Reading;

class RowReader {
public:
    RowReader(const Setup& setup, const Layout& layout, io::TableReader& table, const std::vector<Reading>& readings)
        : setup_(setup), layout_(layout), table_(table), numbers_(table, readings) {}

    Rows operator()(std::size_t most, std::size_t mostText) {
        Rows rows{setup_, layout_};
        for (const Reading& each : numbers_.readings)
            rows.values[each.variable] = detail::Block::unset(most * each.size);
        rows.bounds.reserve(most * layout_.carried.size() + 1);
        for (; rows.count < most && rows.carried.size() < mostText && numbers_.next(); ++rows.count) readRow(rows);
        for (const Reading& each : numbers_.readings) rows.values[each.variable].size = rows.count * each.size;
        return rows;
    }

private:
    void readRow(Rows& rows) {
        table_.checkRow();
        if (std::exchange(hasRows_, true) && table_.blankLinesAbove() > 0 && !std::exchange(hasNotedBlank_, true))
            note("line ", table_.line() - table_.blankLinesAbove(), " of the input has no values, and is no row");
        const Status earlier = layout_.replaced.empty() ? Status::Running : earlierStatus();
        const bool hasRun = layout_.continues && earlier != Status::Running && (earlier != invalid || hasSteps());
        const std::optional<std::size_t> lacking = readNumbers(rows, earlier, hasRun);
        const bool isFinished = hasRun && Goal().isMetBy(earlier) && !hasFartherToGo(rows, earlier);
        if (lacking && !isFinished) noteSparingly(invalids_, [&] { return lackOf(*lacking); });
        if (hasRun && !lacking && !isFinished) goOn(rows);
        for (const std::size_t column : layout_.carried) {
            rows.carried.append(layout_.unguarded(table_.cell(column)));
            rows.bounds.push_back(rows.carried.size());
        }

        const std::optional<std::string> doubt = numbers_.endRow();
        if (doubt && !isFinished) note(*doubt, ", so it is invalid; rename it if it is a sample");
        if (isFinished || lacking || doubt) rows.idle.push_back({rows.count, isFinished ? earlier : invalid});
    }

    /// Returns the first column that lacks a value. The results of a row that has not run count as missing.
    std::optional<std::size_t> readNumbers(Rows& rows, Status earlier, bool hasRun) {
        std::optional<std::size_t> lacking;
        for (Reading& reading : numbers_.readings) {
            const Variable& variable = layout_.variables[reading.variable];
            std::byte* const value = rows.values[reading.variable].data() + rows.count * reading.size;
            const bool isNeeded = !variable.isResult || hasRun;
            const std::optional<double> read = isNeeded ? numbers_.read(reading, value) : std::nullopt;
            if (read && std::isnan(*read) && earlier == Status::Running) noteNan(reading.column);
            if (read && (earlier != invalid || variable.isResult || !isStandIn(variable.type, value))) continue;
            std::memset(value, 0, reading.size);
            rows.gaps.emplace_back(rows.count, reading.variable);
            if (isNeeded && !lacking) lacking = variable.source;
        }
        return lacking;
    }

    void noteNan(std::size_t column) {
        if (!std::exchange(hasNotedNan_, true))
            note(table_.describe(column),
                 " goes to the plugin, as any NaN does; a missing value is an empty cell or NA");
    }

    /// Whether a .npy file may have put this in the place of a missing value. Text has no need of False for that.
    bool isStandIn(NumberType type, const void* value) const {
        const long double number = detail::widen(type, value);
        if (type == NumberType::Bool && table_.format() == io::Format::Csv) return false;
        return std::isnan(number) || number == standInFor(type);
    }

    std::string lackOf(std::size_t column) const {
        if (io::detail::isMissing(table_.text(column)))
            return table_.describe(column) + " is missing, so the row is invalid";
        return table_.describe(column) +
               " may stand for a missing value, so the row stays invalid; if not, clear its status";
    }

    bool hasSteps() const {
        double steps = 0;
        return table_.numberIfAny(layout_.replaced.end()[-2], NumberType::Float64, &steps) && steps > 0;
    }

    long double endOf(const Rows& rows) const {
        return layout_.to ? rows.at(*layout_.to, rows.count) : setup_.settings.odeOption("to");
    }

    /// An ODE's row is done only with the span that it was given.
    bool hasFartherToGo(const Rows& rows, Status earlier) const {
        if (!layout_.time || earlier != Status::Done) return false;
        const bool isFloat = layout_.variables[*layout_.time].type == NumberType::Float32;
        return rows.at(*layout_.time, rows.count) != (isFloat ? static_cast<float>(endOf(rows)) : endOf(rows));
    }

    /// An ODE's row goes on from its own time, which must not contradict a start that the user has given.
    void goOn(Rows& rows) const {
        ++rows.continued;
        if (!layout_.time || !(layout_.from || setup_.settings.setsOde("from"))) return;
        const long double start = layout_.from ? rows.at(*layout_.from, rows.count) : setup_.settings.odeOption("from");
        const long double time = rows.at(*layout_.time, rows.count);
        if (!((time - start) * (endOf(rows) - time) < 0) || static_cast<float>(start) == time) return;
        table_.reject(
            layout_.variables[*layout_.time].source.value_or(0),
            "is where the row has got to, but is outside the span from `from` to `to`; leave out `from` to go "
            "on from there, or add --restart to start at it");
    }

    /// Only a status that a run writes shows that a row's results are an earlier run's. A row added since has none.
    Status earlierStatus() const {
        static const auto statuses = [] {
            std::map<std::string, Status, std::less<>> byName;
            for (int code = 0; code <= UINT8_MAX; ++code)
                byName.emplace(nameOf(static_cast<Status>(code)), static_cast<Status>(code));
            return byName;
        }();
        const std::size_t column = layout_.replaced.back();
        if (const auto found = statuses.find(table_.text(column)); found != statuses.end()) return found->second;
        const auto isEmpty = [&](std::size_t each) { return io::detail::isMissing(table_.text(each)); };
        const bool isCleared = isEmpty(column) && table_.text(layout_.replaced.end()[-2]) == "0";
        if (isCleared || std::ranges::all_of(layout_.replaced, isEmpty)) return Status::Running;
        table_.reject(column,
                      "is no status of an earlier run, and would be lost, as the run adds steps and status; rename or "
                      "remove those columns");
    }

    const Setup& setup_;
    const Layout& layout_;
    const io::TableReader& table_;
    NumberReader numbers_;
    std::uint64_t invalids_ = 0;
    bool hasRows_ = false;
    bool hasNotedBlank_ = false;
    bool hasNotedNan_ = false;
};

}  // namespace

ReadRows rowReaderOf(const Setup& setup, const Layout& layout, io::TableReader& table) {
    std::vector<Reading> readings;
    for (std::size_t k = 0; k < layout.variables.size(); ++k) {
        if (const auto source = layout.variables[k].source) readings.push_back({*source, layout.variables[k].type, k});
    }
    return RowReader(setup, layout, table, readings);
}

}  // namespace eagle::command
