#include "NpyHeader.h"

#include <eagle/io/TableReader.h>

#include <nlohmann/json.hpp>
#include <span>

namespace eagle::io::detail {
namespace {

using eagle::detail::text;
using Json = nlohmann::json;

constexpr std::size_t maxBytes = TableReader::maxLineBytes;

// Takes the header's text off the input, as UTF-8.
std::string takeText(Input& input) {
    const std::string_view start = input.ahead();
    const auto byte = [&](std::size_t k) -> std::size_t {
        if (k >= start.size()) input.fail("the file is cut off in its .npy header");
        return static_cast<unsigned char>(start[k]);
    };
    const std::size_t version = byte(6);
    if (version < 1 || version > 3) input.fail("it is of .npy version ", version, "; versions 1 to 3 can be read");
    const std::size_t prefix = version == 1 ? 10 : 12;
    std::size_t length = 0;
    for (std::size_t k = prefix; k-- > 8;) length = length << 8 | byte(k);
    if (prefix + length > maxBytes) input.fail("its header has ", length, " bytes, beyond the limit of ", maxBytes);

    std::u32string latin1;
    for (std::size_t k = 0; k < length; ++k) latin1 += static_cast<char32_t>(byte(prefix + k));
    std::string header = version == 3 ? std::string(start.substr(prefix, length)) : toUtf8(latin1).value_or("");
    input.advance(prefix + length, 0);
    return header;
}

// The header is a Python literal, which differs from JSON in its quotes, escapes, tuples, last commas and capitals.
Json parseLiteral(std::string_view literal) {
    std::string json;
    char quote = 0;
    for (std::size_t k = 0; k < literal.size(); ++k) {
        const char c = literal[k];
        if (quote != 0 && c == '\\' && ++k < literal.size()) {
            json += literal[k] == '\'' ? "\\u0027" : std::string{c, literal[k]};
            if (literal[k] == 'x') json.replace(json.size() - 1, 1, "u00");
        } else if (quote != 0 ? c == quote : c == '\'' || c == '"') {
            quote ^= c;
            json += '"';
        } else if (quote != 0) {
            json += c == '"' ? "\\\"" : std::string{c};
        } else if (c == ')' || c == ']' || c == '}') {
            json.erase(json.find_last_not_of(", ") + 1) += c == ')' ? ']' : c;
        } else if (c != 'L') {  // Python 2 wrote 3L
            json += static_cast<char>(c == '(' ? '[' : std::tolower(static_cast<unsigned char>(c)));
        }
    }
    return Json::parse(json);
}

// Keeps products from overflowing, while what is beyond the limits stays so.
std::size_t capped(std::uint64_t size) { return std::min<std::uint64_t>(size, maxBytes + 1); }

Shape shapeOf(const Json& tuple, const Input& input) {
    if (tuple.is_array() && std::ranges::all_of(tuple, &Json::is_number_unsigned)) return tuple.get<Shape>();
    input.fail("the .npy header is malformed: a shape has no size that a file could have");
}

Dtype dtypeOf(const std::string& descr, const Input& input) {
    if (descr.starts_with("|O"))
        input.fail("the array holds pickled Python objects, which are never loaded; save numbers, and text as 'U20'");
    const auto isAmong = [&](std::size_t k, std::string_view set) { return set.find(descr[k]) < set.size(); };
    if (!isAmong(0, "<>|=") || !isAmong(1, "biufcmMSUV") || !isAmong(2, "0123456789"))
        input.fail("the .npy header is malformed: ", excerpt(descr), " is no NumPy type");
    Dtype dtype{descr, capped(std::strtoull(&descr[2], nullptr, 10)) * (descr[1] == 'U' ? 4 : 1)};
    for (std::size_t k = 0; k < eagle::detail::numberTypeNames.size(); ++k) {
        const Dtype known = Dtype::of(static_cast<NumberType>(k));
        if (known.descr.substr(1) == descr.substr(1)) dtype.type = known.type;
    }
    return dtype;
}

void addField(NpyHeader& header, const std::string& name, const Json& descr, const Shape& shape, const Input& input) {
    if (descr.is_array()) input.fail("the field ", excerpt(name), " has fields of its own; flatten it");
    Dtype dtype = dtypeOf(descr.get<std::string>(), input);
    std::size_t elements = 1;
    for (const std::uint64_t length : shape) elements = capped(elements * capped(length));
    std::size_t offset = header.recordBytes;
    header.recordBytes += elements * dtype.bytes;
    if (header.recordBytes > maxBytes) input.fail("a record is longer than the limit of ", maxBytes, " bytes");
    if (name.empty() && dtype.kind() == 'V') return;  // padding
    if (header.columns.size() + elements > TableReader::maxColumns)
        input.fail("the array has more columns than the limit of ", TableReader::maxColumns);
    constexpr std::size_t longestName = 1024;  // as each element repeats it
    if (elements > 1 && name.size() > longestName) input.fail("the name ", excerpt(name), " is too long");

    const auto rest = std::make_shared<const Dtype>(dtype);
    dtype.shape = shape;
    for (std::size_t k = 0; k < elements; ++k, offset += dtype.bytes) {
        header.columns.push_back({shape.empty() ? name : name + std::to_string(k),
                                  k == 0 ? std::make_shared<const Dtype>(dtype) : rest, offset});
    }
}

std::string stringLiteral(std::string_view name) {
    constexpr std::string_view hex = "0123456789abcdef";
    std::string literal = "'";
    for (const unsigned char c : name) {
        const bool isPlain = c >= ' ' && c != '\'' && c != '\\';
        literal += isPlain ? std::string(1, c) : std::string{'\\', 'x', hex[c / 16], hex[c % 16]};
    }
    return literal + '\'';
}

// How many columns from the first on still make up the sub-array that they were read from; 0 if they do not.
std::size_t subArrayLength(std::span<const NpyColumn> columns) {
    const NpyColumn& first = columns.front();
    if (first.dtype->shape.empty() || first.name.size() < 2) return 0;
    std::size_t elements = 1;
    for (const std::uint64_t length : first.dtype->shape) elements *= length;
    for (std::size_t k = 0; k < elements; ++k) {
        if (k == columns.size() || columns[k].dtype->descr != first.dtype->descr) return 0;
        if (columns[k].name != first.name.substr(0, first.name.size() - 1) + std::to_string(k)) return 0;
    }
    return elements;
}

}  // namespace

NpyHeader readNpyHeader(Input& input) try {
    const Json dictionary = parseLiteral(takeText(input));
    const Json& descr = dictionary.at("descr");
    const Shape shape = shapeOf(dictionary.at("shape"), input);
    NpyHeader header{.rows = shape.empty() ? 1 : shape[0], .isPlain = !descr.is_array()};
    header.isByColumn = dictionary.at("fortran_order").get<bool>() && shape.size() > 1;
    if (shape.size() > (header.isPlain ? 2 : 1))
        input.fail("the array has ", shape.size(), " dimensions, too many for a table; reshape it");
    if (header.isPlain) addField(header, "", descr, {shape.size() > 1 ? shape[1] : 1}, input);
    for (std::size_t k = 0; !header.isPlain && k < descr.size(); ++k) {
        const Json& field = descr[k];
        const Json& name = field.at(0).is_array() ? field[0].at(1) : field[0];  // the other is a title
        const Shape lengths = field.size() > 2 ? shapeOf(field[2], input) : Shape();
        addField(header, name.get<std::string>(), field.at(1), lengths, input);
    }
    if (header.columns.empty() || header.recordBytes == 0) input.fail("the array has no columns");
    return header;
} catch (const Json::exception& error) {
    input.fail("the .npy header is malformed: ", excerpt(std::strchr(error.what(), ' ') + 1, 160));
}

std::string writeNpyHeader(const std::vector<NpyColumn>& columns, std::uint64_t rows) {
    std::string header = "{'descr': [";
    for (std::size_t k = 0; k < columns.size();) {
        const auto& [name, dtype, offset] = columns[k];
        std::size_t elements = subArrayLength(std::span(columns).subspan(k));
        const std::string stem = name.substr(0, name.size() - 1);
        if (elements > 0 && std::ranges::count(columns, stem, &NpyColumn::name) > 0) elements = 0;
        header += text('(', stringLiteral(elements > 0 ? stem : name), ", ", stringLiteral(dtype->descr));
        if (elements > 0) {
            header += ", (";
            for (const std::uint64_t length : dtype->shape) header += text(length, ',');
            header += ')';
        }
        header += "), ";
        k += std::max<std::size_t>(elements, 1);
    }
    header += "], 'fortran_order': False, 'shape': (";

    // The oldest version that serves. Names that are not UTF-8 are left to be read as Latin-1.
    constexpr std::size_t alignment = 64;
    const std::size_t total = (header.size() / alignment + 2) * alignment;
    char version = total <= UINT16_MAX ? 1 : 2;
    if (std::u32string points; fromUtf8(header, points) && points.size() < header.size()) version = 3;
    const std::size_t prefix = version == 1 ? 10 : 12;
    header += text(rows, ",), }");
    header.resize(total - prefix, ' ');
    header.back() = '\n';

    std::string start = std::string(npyMagic) + version + '\0';
    for (std::size_t length = header.size(); start.size() < prefix; length >>= 8) start += static_cast<char>(length);
    return start + header;
}

}  // namespace eagle::io::detail
