#include "Records.h"

#include <eagle/plugin/detail/RecordFormat.h>

namespace eagle::command {
namespace {

constexpr const char* recordsOption = "--records";

std::vector<io::Field> tableFieldsOf(const Column& column) {
    std::vector<io::Field> fields{{"sample", NumberType::UInt64}};
    for (const plugin::Field& field : plugin::detail::fieldsOf(column)) {
        for (const std::string& heading : field.headings()) {
            if (heading == "sample")
                detail::fail(recordsOption, "the heading sample is taken. Rename it in the plugin");
            fields.push_back({heading, field.type});
        }
    }
    return fields;
}

detail::Block downloaded(const detail::Buffer& buffer, std::size_t offset, std::size_t bytes) {
    const auto block = detail::Block::unset(bytes);
    const std::byte* const from = static_cast<const std::byte*>(buffer.memory.get()) + offset;
    detail::backendOf(buffer.device).download(recordsOption, block.data(), from, bytes);
    return block;
}

}  // namespace

void RecordRoom::bind(const Setup& setup, const detail::DeviceChunk& chunk, plugin::Bindings& bindings) {
    constexpr std::size_t least = 16'384;
    const std::size_t samples = chunk.samples().count;
    stores.clear();
    for (const Column& column : columnsOf(setup.description, Feed::Records)) {
        const bool isKept = setup.records.contains(column.name);
        if (rowsEach_.size() == stores.size()) rowsEach_.push_back(isKept ? 2 : -1);
        const double wanted = isKept ? 1.25 * rowsEach_[stores.size()] * static_cast<double>(samples) + least : 0;
        try {
            stores.push_back(std::make_shared<detail::RecordStore>(recordsOption, chunk.device(), samples,
                                                                   static_cast<std::size_t>(wanted),
                                                                   plugin::detail::formatOf(column)));
        } catch (const Error&) {
            detail::fail(recordsOption, "a chunk of ", samples, " samples needs room for about ", std::llround(wanted),
                         " rows of ", column.name, ", which there is no memory for. Give a smaller --chunk");
        }
        bindings.emplace_back(column.name,
                              plugin::detail::Rows{stores.back(), column.type, column.components, /*raises=*/false});
    }
}

bool RecordRoom::wasEnough() {
    bool enough = true;
    for (std::size_t k = 0; k < stores.size(); ++k) {
        if (rowsEach_[k] < 0) continue;
        const std::uint64_t needed = stores[k]->needed(recordsOption);
        rowsEach_[k] = static_cast<double>(needed) / static_cast<double>(stores[k]->samples);
        enough = enough && needed <= stores[k]->capacity;
    }
    return enough;
}

void appendRecords(const Setup& setup, const ode::detail::LogStores& stores, detail::DeviceChunk& chunk) {
    for (auto next = stores.begin(); const Column& column : recordsOf(setup.description)) {
        const detail::RecordStore& store = **next++;
        if (!setup.records.contains(column.name)) continue;
        const std::uint64_t rows = store.rowCount(recordsOption, ". Give a smaller --chunk");
        chunk.append(downloaded(store.offsets, 0, store.offsets.bytes));
        for (auto values = store.fields.begin(); const plugin::Field& field : plugin::detail::fieldsOf(column)) {
            const std::size_t size = detail::sizeOf(field.type);
            for (std::size_t c = 0; c < plugin::detail::widthOf(field); ++c)
                chunk.append(downloaded(*values, c * store.capacity * size, rows * size));
            ++values;
        }
    }
}

RecordFile::RecordFile(const Column& column, const std::string& path)
    : fields(tableFieldsOf(column)), table(path, fields, std::nullopt) {}

std::span<const detail::Block> RecordFile::write(detail::SampleRange samples, std::span<const detail::Block> blocks) {
    const auto offsets = blocks[0].as<const std::uint64_t>();
    for (std::uint64_t sample = 0; sample < samples.count; ++sample) {
        for (std::uint64_t row = offsets[sample]; row < offsets[sample + 1]; ++row) {
            table.number(samples.first + sample);
            for (std::size_t k = 1; k < fields.size(); ++k) {
                const NumberType type = *fields[k].type;  // NOLINT(bugprone-unchecked-optional-access)
                table.number(type, blocks[k].data() + row * detail::sizeOf(type));
            }
            table.endRow();
        }
    }
    return blocks.subspan(fields.size());
}

}  // namespace eagle::command
