// The first rank's part in a run, which has all the files: it makes the chunks, and collects their results.
#pragma once

#include <eagle/ensemble/detail/Dealer.h>

#include "Checkpoint.h"
#include "Formats.h"
#include "Lookup.h"
#include "RowReader.h"
#include "Sizes.h"
#include "Summary.h"
#include "TallyFile.h"
#include "Watch.h"

namespace eagle::command {

class Desk {
public:
    /// Opens every file but those of the checkpoint.
    Desk(const Job& job, Watch& watch)
        : job_(job),
          request_(job.request),
          watch_(watch),
          input_(openInput()),
          layout_(job.description, job.settings, input_.get(), request_.restart) {
        if (input_) reader_.emplace(job, layout_, *input_);
        for (const Column& column : job.description.columns) {
            if (!plugin::detail::isLookup(column)) continue;
            lookups.push_back(readLookup(column, job.tables.at(column.name), decimalMarkOf(request_)));
        }
        if (request_.checkpoint) Checkpoint::makeFolder(*request_.checkpoint);  // the outputs may be meant for it
        if (request_.output) {
            format_ = formatFor(request_, *request_.output, input_.get());
            output_.emplace(*request_.output, layout_.fields, format_);
        }
        if (request_.statistics) statistics_.emplace(*request_.statistics, statisticsHeader());
        if (isLaunched() && printsTable(request_)) {
            note("mpirun carries standard output: it hides a failed write, and keeps in memory what is not yet read. ",
                 "A file is safer");
        }
        if (request_.output == "-" && isatty(STDOUT_FILENO) != 0) watch.hideBar();
        for (const Column& column : job.description.columns) {
            if (job.tallies.contains(column.name))
                tallies_.emplace_back(column, openTally(job.tallies.at(column.name)));
        }
    }

    detail::Blocks lookups;
    Summary summary;

    /// `identity` is that on which the ranks have agreed.
    void begin(Runner& runner, const detail::Post& post, const detail::Identity& identity) {
        runner_ = &runner;
        takes_ = {runner.sampleBytes(), Rows::bytesEach(job_, layout_), 0};
        for (const detail::TallySum& each : runner.tallies)
            takes_.tallies += request_.checkpoint ? each.mostBytes() : 0;
        sizes_ = sizesFor(runner.device, post, takes_, job_.chunk, request_.checkpoint.has_value());
        if (!request_.checkpoint) return;
        checkpoint_.emplace(*request_.checkpoint, identity);
        watch_.setLastWords("eagle: interrupted; the same command goes on from the checkpoint\n");
    }

    std::optional<detail::Deal> next() {
        const std::uint64_t first = seen_.read;
        std::optional<Checkpoint::Chunk> stored = checkpoint_ ? checkpoint_->load(first) : std::nullopt;
        const auto rows = std::make_shared<const Rows>(stored ? read(stored->result.samples.count, SIZE_MAX)
                                                              : read(nextSize(), sizes_.mostText));
        const std::uint32_t checksum = checkpoint_ ? rows->checksum() : 0;
        if (rows->count == 0) return std::nullopt;
        if (stored && !stillHolds(*stored, rows->count, checksum)) {
            summary.rowsRunAgain += rows->count;
            stored.reset();
        }
        seen_.read += rows->count;
        seen_.total = expectedRows();

        detail::Deal deal{{detail::Parcel::Kind::Chunk, {first, rows->count}, rows->task(job_)},
                          rows->count * takes_.onHost + rows->carried.capacity() + takes_.tallies,
                          [this, rows](const detail::Parcel& result) { collect(*rows, result); },
                          [this, checksum](const detail::Parcel& result) { keep(result, checksum); }};
        if (stored) {
            deal.parcel = std::move(stored->result);
            deal.isFinished = true;
            seen_.finished += rows->count;
            summary.rowsFromCheckpoint += rows->count;
        }
        watch_.count(seen_);
        return deal;
    }

    /// Puts the output, the tallies and the statistics in their places.
    void finish() {
        std::vector<io::TableWriter*> files;
        for (std::size_t k = 0; k < tallies_.size(); ++k) {
            auto& [column, file] = tallies_[k];
            runner_->tallies[k].settle(summary.rows);
            writeTally(file, column, runner_->tallies[k].tally);
            files.push_back(&file);
        }
        summary.statistics = statisticsOf(job_, *runner_, summary.rows - summary.unfinished);
        if (statistics_) {
            writeStatistics(*statistics_, summary.statistics);
            files.push_back(&*statistics_);
        }
        if (output_) files.push_back(&*output_);
        for (io::TableWriter* file : files) file->finish();
        if (input_) {
            input_->checkUnchanged();
            summary.dialect = input_->dialect();
        }
        watch_.commit(files);
    }

private:
    std::unique_ptr<io::TableReader> openInput() const {
        refuseClashes(request_, job_.tables, job_.tallies);
        refuseOtherFormats(request_, job_.tallies);
        if (!request_.input) return nullptr;
        return std::make_unique<io::TableReader>(*request_.input, Layout::required(job_.description, job_.settings),
                                                 inputOptionsOf(request_));
    }

    static StatusCounts countsIn(const detail::Parcel& result) { return result.blocks.at(0).as<StatusCounts>()[0]; }

    /// Whether a stored chunk is from these rows, and has statistics of just those that meet this run's goal. The last
    /// statistics are those of the steps, which are always finite.
    bool stillHolds(const Checkpoint::Chunk& stored, std::size_t count, std::uint32_t checksum) const {
        if (stored.result.samples.count != count || stored.inputChecksum != checksum) return false;
        return job_.summarised() == 0 ||
               Statistics::countIn(stored.result.blocks.at(job_.statisticsBlock(job_.summarised() - 1))) ==
                   count - job_.goal.missesIn(countsIn(stored.result));
    }

    std::uint64_t nextSize() const {
        return sizes_.at(seen_.read, expectedRows(), checkpoint_ ? checkpoint_->roomAt(seen_.read) : UINT64_MAX);
    }

    Rows read(std::uint64_t most, std::size_t mostText) {
        if (reader_) return reader_->read(most, mostText);
        return {layout_, std::min(most, job_.samples.value_or(0) - seen_.read)};
    }

    std::optional<double> expectedRows() const {
        if (!input_) return job_.samples;
        const std::optional<double> fraction = input_->fractionRead();
        return fraction && *fraction > 0 ? std::optional(seen_.read / *fraction) : std::nullopt;
    }

    void keep(const detail::Parcel& result, std::uint32_t inputChecksum) {
        if (checkpoint_) checkpoint_->store({result, inputChecksum});
        seen_.finished += result.samples.count;
        watch_.count(seen_);
    }

    void collect(const Rows& rows, const detail::Parcel& result) {
        const detail::Blocks& blocks = result.blocks;
        StatusCounts counts = countsIn(result);
        rows.recount(counts, runner_->statusOfIdle());
        summary.add(counts, job_.goal, rows.idle.size());
        summary.rowsContinued += rows.continued;
        for (std::size_t k = 0; k < tallies_.size() && checkpoint_; ++k)
            runner_->tallies[k].add(blocks.at(job_.tallyBlock(k)));
        for (std::size_t k = 0; k < job_.summarised(); ++k) {
            runner_->statistics[k]->add(result.samples, blocks.at(job_.statisticsBlock(k)));
        }
        if (output_) rows.write(*output_, format_, job_, blocks);
    }

    const Job& job_;
    const RunRequest& request_;
    Watch& watch_;
    std::unique_ptr<io::TableReader> input_;
    Layout layout_;
    std::optional<RowReader> reader_;
    io::Format format_ = io::Format::Csv;
    std::optional<io::TableWriter> output_;
    std::vector<std::pair<Column, io::TableWriter>> tallies_;
    std::optional<io::TableWriter> statistics_;
    std::optional<Checkpoint> checkpoint_;
    Runner* runner_ = nullptr;

    Footprint takes_{};
    Sizes sizes_{};
    Watch::Rows seen_;
};

}  // namespace eagle::command
