#include "Outputs.h"

#include <eagle/ode/detail/Prepare.h>

#include "Paths.h"

namespace eagle::command {
namespace {

StatusCounts countsIn(const detail::Message& result) { return result.blocks.at(0).as<StatusCounts>()[0]; }

/// Throws if the tally left out deposits that matter.
void writeTally(io::TableWriter& file, const Column& column, const Tally& tally) {
    const TallyResult result = tally.downloadUnchecked();
    const std::string faults = detail::faultsOf(result, column.tally.resolution);
    if (!faults.empty()) detail::fail("--tally " + column.name, faults);
    for (std::size_t bin = 0; bin < result.total.size(); ++bin) {
        file.number(bin).number(result.total[bin]).number(result.standardError[bin]).endRow();
    }
}

/// With every digit, so that two runs can be compared as text.
std::vector<std::string> lineOf(const Variable& variable, const Figures& figures, std::uint64_t finishedRows) {
    const auto shown = [&](NumberType type, const void* value) {
        return figures.count > 0 ? io::detail::decimal(type, value) : "nan";
    };
    return {variable.heading,
            shown(NumberType::Float64, &figures.mean),
            shown(NumberType::Float64, &figures.deviation),
            shown(variable.type, &figures.least),
            shown(variable.type, &figures.most),
            text(finishedRows - figures.count)};
}

std::string aligned(const std::vector<std::vector<std::string>>& cells) {
    std::vector<std::size_t> widths(cells[0].size());
    for (const std::vector<std::string>& line : cells) {
        for (std::size_t k = 0; k < line.size(); ++k) widths[k] = std::max(widths[k], line[k].size());
    }
    std::string table;
    for (const std::vector<std::string>& line : cells) {
        table += line[0] + std::string(widths[0] - line[0].size(), ' ');
        for (std::size_t k = 1; k < line.size(); ++k)
            table += std::string(widths[k] + 2 - line[k].size(), ' ') + line[k];
        table += '\n';
    }
    return table;
}

std::string limitOf(const Setup& setup) {
    if (setup.request.maxSteps) return text(" (--max-steps is ", setup.maxSteps, ')');
    const char* advice =
        ode::detail::stepLimitAdvice(setup.description.adaptive, plugin::detail::isStiff(setup.description));
    return text(" (the default limit of ", setup.maxSteps, " steps; give --max-steps to allow more",
                advice != nullptr ? text(". ", advice) : "", ')');
}

}  // namespace

Outputs::Outputs(const Setup& setup, const Layout& layout, const io::TableReader* input)
    : setup_(setup), input_(input) {
    using enum NumberType;
    const RunRequest& request = setup.request;
    if (request.output) {
        format_ = formatFor(request, *request.output, input);
        output_.emplace(*request.output, layout.fields, format_);
    }
    if (request.statistics) statisticsFile_.emplace(*request.statistics, figures_[0]);
    if (isLaunched() && printsTable(setup)) {
        note("mpirun carries standard output: it hides a failed write, and keeps in memory what is not yet read. ",
             "A file is safer");
    }
    const std::vector<io::Field> fields{{"bin", UInt64}, {"total", Float64}, {"standard_error", Float64}};
    for (const Column& column : setup.description.columns) {
        if (setup.tallies.contains(column.name))
            tallyFiles_.emplace_back(column, io::TableWriter(setup.tallies.at(column.name), fields, std::nullopt));
    }
    for (const Column& column : recordsOf(setup.description)) {
        if (setup.records.contains(column.name)) recordFiles_.emplace_back(column, setup.records.at(column.name));
    }
    for (std::size_t k = 0; k < setup.summarised(); ++k) statistics_.push_back(Statistics::of(setup.written[k].type));
}

void Outputs::collect(const Rows& rows, const detail::Message& result) {
    // The result has the idle rows as done if the plugin runs once, and else as still running.
    const Status ofIdle = setup_.description.kind == plugin::Kind::Once ? Status::Done : Status::Running;
    std::ranges::transform(counts_, countsIn(result), counts_.begin(), std::plus());
    counts_[static_cast<std::size_t>(ofIdle)] -= rows.idle.size();
    for (const Rows::Idle& each : rows.idle) ++counts_[static_cast<std::size_t>(each.status)];
    rows_ += rows.count;
    rowsIdle_ += rows.idle.size();
    rowsContinued_ += rows.continued;
    for (std::size_t k = 0; k < statistics_.size(); ++k) statistics_[k]->add(result.samples, result.blocks.at(1 + k));
    if (output_) rows.write(*output_, format_, result.blocks);
    auto rest = std::span(result.blocks).subspan(setup_.firstRecordsBlock());
    for (RecordFile& file : recordFiles_) rest = file.write(result.samples, rest);
}

// The last statistics are those of the steps, which are always finite, and they start with their count.
bool Outputs::suits(const detail::Message& stored) const {
    const std::uint64_t finished = stored.samples.count - setup_.goal.missesIn(countsIn(stored));
    return statistics_.empty() || stored.blocks.at(statistics_.size()).as<double>()[0] == static_cast<double>(finished);
}

std::vector<io::TableWriter*> Outputs::finish(const std::vector<detail::TallySum>& tallies) {
    std::vector<io::TableWriter*> files;
    for (auto& [column, file] : tallyFiles_) {
        writeTally(file, column, tallies[files.size()].tally);
        files.push_back(&file);
    }
    for (std::size_t k = 0; k < statistics_.size(); ++k) {
        figures_.push_back(lineOf(setup_.written[k], statistics_[k]->finish(), rows_ - setup_.goal.missesIn(counts_)));
        if (!statisticsFile_) continue;
        statisticsFile_->text(figures_.back()[0]);
        for (const std::string& figure : std::span(figures_.back()).subspan(1)) statisticsFile_->copy(figure);
        statisticsFile_->endRow();
    }
    for (RecordFile& file : recordFiles_) files.push_back(&file.table);
    if (statisticsFile_) files.push_back(&*statisticsFile_);
    if (output_) files.push_back(&*output_);
    for (io::TableWriter* file : files) file->finish();
    if (input_ != nullptr) input_->checkUnchanged();
    return files;
}

int Outputs::report(const std::string& place) const {
    if (!statistics_.empty()) (printsTable(setup_) ? std::cerr : std::cout) << aligned(figures_) << std::flush;
    std::string all = text(rows_, rows_ == 1 ? " row on " : " rows on ", place, '\n');
    for (std::size_t code = 0; code < counts_.size(); ++code) {
        if (counts_[code] == 0) continue;
        const auto status = static_cast<Status>(code);
        all +=
            text("  ", nameOf(status), ": ", counts_[code], status == Status::StepLimit ? limitOf(setup_) : "", '\n');
    }
    const auto tell = [&](std::uint64_t count, const char* words, const char* more = "") {
        if (count > 0) all += text(count, " of them ", words, more, '\n');
    };
    const std::uint64_t unfinished = setup_.goal.missesIn(counts_);
    tell(unfinished, "did not finish", statistics_.empty() ? "" : ", and are left out of the statistics");
    tell(rowsIdle_ - counts_[static_cast<std::size_t>(invalid)],
         "had finished in an earlier run, and were left alone; --restart runs every row");
    tell(rowsContinued_, "went on from where an earlier run had left them");
    tell(rowsFromCheckpoint, "came from the checkpoint");
    tell(rowsRunAgain, "were run anew, since their chunks differ from those in the checkpoint");
    std::cerr << (input_ != nullptr ? all + text("input: ", input_->dialect(), '\n') : all);
    return unfinished > 0 ? 3 : 0;
}

}  // namespace eagle::command
