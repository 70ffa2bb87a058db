// What a run writes and prints: the output, the tallies, the records, the statistics and a summary.
#pragma once

#include <eagle/ensemble/detail/TallySum.h>

#include "Kernels.h"
#include "Records.h"
#include "Rows.h"

namespace eagle::command {

class Outputs {
public:
    /// Opens every file.
    Outputs(const Setup& setup, const Layout& layout, const io::TableReader* input);

    /// Takes the finished chunks in order.
    void collect(const Rows& rows, const detail::Message& result);

    /// Whether a stored chunk has statistics of just the rows that meet this run's goal.
    bool suits(const detail::Message& stored) const;

    /// Completes the files, and returns them, to be put in their places.
    std::vector<io::TableWriter*> finish(const std::vector<detail::TallySum>& tallies);

    /// Prints the statistics and the summary, and returns the exit status. `place` says where and how long it ran.
    int report(const std::string& place) const;

    std::uint64_t rowsFromCheckpoint = 0;
    std::uint64_t rowsRunAgain = 0;  ///< though the checkpoint had their chunks

private:
    const Setup& setup_;
    const io::TableReader* input_;
    io::Format format_ = io::Format::Csv;
    std::optional<io::TableWriter> output_;
    std::optional<io::TableWriter> statisticsFile_;
    std::vector<std::pair<Column, io::TableWriter>> tallyFiles_;
    std::vector<RecordFile> recordFiles_;

    std::vector<std::unique_ptr<Statistics>> statistics_;
    std::vector<std::vector<std::string>> figures_{{"column", "mean", "deviation", "least", "most", "non-finite"}};
    StatusCounts counts_{};
    std::uint64_t rows_ = 0;
    std::uint64_t rowsIdle_ = 0;
    std::uint64_t rowsContinued_ = 0;
};

}  // namespace eagle::command
