#include <eagle/io/TableWriter.h>
#include <eagle/io/detail/Files.h>
#include <strings.h>

#include "CsvSink.h"
#include "NpySink.h"

namespace eagle::io {
namespace {

std::vector<Field> fieldsNamed(const std::vector<std::string>& header) {
    std::vector<Field> fields(header.size());
    for (std::size_t k = 0; k < header.size(); ++k) fields[k].name = header[k];
    return fields;
}

// Adds a cell to the next column. One that is refused does not count.
template <class Add> void addCell(detail::Sink& sink, const Add& add) {
    sink.output.checkOpen();
    if (sink.cells == sink.fields.size()) sink.failForWidth(sink.cells + 1);
    add(sink.cells);
    ++sink.cells;
}

}  // namespace

bool detail::hasNpyName(const std::filesystem::path& path) { return strcasecmp(path.extension().c_str(), ".npy") == 0; }

TableWriter::TableWriter(const std::filesystem::path& path, const std::vector<Field>& fields,
                         std::optional<Format> format) {
    if (format ? format == Format::Npy : detail::hasNpyName(path)) {
        sink_ = std::make_unique<detail::NpySink>(path, fields);
    } else {
        sink_ = std::make_unique<detail::CsvSink>(path, fields);
    }
}

TableWriter::TableWriter(const std::filesystem::path& path, const std::vector<std::string>& header)
    : TableWriter(path, fieldsNamed(header), std::nullopt) {}

TableWriter::TableWriter(TableWriter&&) noexcept = default;
TableWriter& TableWriter::operator=(TableWriter&&) noexcept = default;
TableWriter::~TableWriter() = default;

TableWriter& TableWriter::text(std::string_view value) {
    addCell(*sink_, [&](std::size_t column) { sink_->text(column, value); });
    return *this;
}

TableWriter& TableWriter::number(NumberType type, const void* value) {
    addCell(*sink_, [&](std::size_t column) { sink_->number(column, type, value); });
    return *this;
}

TableWriter& TableWriter::copy(std::string_view cell) {
    addCell(*sink_, [&](std::size_t column) {
        const detail::Dtype* const origin = sink_->fields[column].origin.get();
        if (origin && cell.size() != origin->bytes) sink_->reject(column, "the cell to copy is from another column");
        origin ? sink_->copy(column, cell) : sink_->text(column, cell);
    });
    return *this;
}

void TableWriter::endRow() {
    if (sink_->cells != sink_->fields.size()) sink_->failForWidth(sink_->cells);
    sink_->cells = 0;
    ++sink_->rows;
    sink_->endRow();
}

void TableWriter::finish() {
    if (sink_->output.isFinished()) return;
    sink_->output.checkOpen();
    if (sink_->cells > 0) sink_->output.fail("the last row was not ended");
    sink_->finish();
    sink_->output.finish();
}

void TableWriter::commit() { commitTogether({this}); }

void TableWriter::commitTogether(const std::vector<TableWriter*>& tables) {
    std::vector<detail::Output*> outputs;
    for (TableWriter* table : tables) {
        table->finish();
        outputs.push_back(&table->sink_->output);
    }
    detail::Output::commit(outputs);
}

}  // namespace eagle::io
