#include "NpyHeader.h"

#include <eagle/io/TableReader.h>

#include <span>

#include "Literal.h"

namespace eagle::io::detail {
namespace {

using eagle::detail::text;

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

class Interpreter {
public:
    explicit Interpreter(const Input& input) : input_(input) {}

    NpyHeader read(const Literal& dictionary) {
        const Literal& descr = entry(dictionary, "descr");
        std::vector<std::uint64_t> shape = shapeOf(entry(dictionary, "shape"));
        const std::string& byColumn = entry(dictionary, "fortran_order").text;
        expect(byColumn == "True" || byColumn == "False", "fortran_order is neither True nor False");
        if (shape.empty()) shape.push_back(1);
        header_.rows = shape.front();
        header_.isPlain = descr.kind != '[';
        shape.erase(shape.begin());

        if (shape.size() > (header_.isPlain ? 1 : 0)) {
            input_.fail("the array has ", shape.size() + 1, " dimensions, too many for a table; reshape it");
        }
        if (header_.isPlain) {
            if (shape.empty()) shape.push_back(1);
            add("", descr, shape);
            if (byColumn == "True" && shape[0] > 1 && header_.rows > 1) {
                input_.fail("the array is in Fortran order; save numpy.ascontiguousarray of it");
            }
        } else {
            for (const Literal& field : descr.items) addField(field);
        }
        if (header_.columns.empty() || header_.recordBytes == 0) input_.fail("the array has no columns");
        return std::move(header_);
    }

private:
    const Literal& entry(const Literal& dictionary, const std::string& key) const {
        for (std::size_t k = 0; dictionary.kind == '{' && k + 1 < dictionary.items.size(); k += 2) {
            if (dictionary.items[k].text == key) return dictionary.items[k + 1];
        }
        input_.fail("the .npy header is malformed: it has no ", key);
    }

    std::vector<std::uint64_t> shapeOf(const Literal& tuple) const {
        expect(tuple.kind == '(', "a shape is no tuple");
        std::vector<std::uint64_t> shape;
        shape.reserve(tuple.items.size());
        for (const Literal& length : tuple.items) shape.push_back(count(length.text, "L"));  // Python 2 wrote 3L
        return shape;
    }

    /// The number that starts a text, whose rest is empty or starts with `suffix`.
    std::uint64_t count(const std::string& digits, std::string_view suffix) const {
        std::uint64_t value = 0;
        const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
        expect(error == std::errc() && (end == digits.data() + digits.size() || *end == suffix.front()),
               excerpt(digits) + " is no size that a file could have");
        return value;
    }

    void addField(const Literal& field) {
        const std::vector<Literal>& parts = field.items;
        expect(field.kind == '(' && (parts.size() == 2 || parts.size() == 3), "a field is not (name, type, shape)");
        const Literal& name = parts[0].items.size() == 2 ? parts[0].items[1] : parts[0];  // the other is a title
        expect(name.kind == '"', "a field's name is no string");
        if (parts[1].kind == '[') input_.fail("the field ", excerpt(name.text), " has fields of its own; flatten it");
        add(name.text, parts[1], parts.size() == 3 ? shapeOf(parts[2]) : std::vector<std::uint64_t>());
    }

    void add(const std::string& name, const Literal& descr, const std::vector<std::uint64_t>& shape) {
        Dtype dtype = dtypeOf(descr.text);
        std::size_t elements = 1;
        for (const std::uint64_t length : shape) elements = capped(elements * capped(length));
        std::size_t offset = header_.recordBytes;
        header_.recordBytes += elements * dtype.bytes;
        if (header_.recordBytes > maxBytes) input_.fail("a record is longer than the limit of ", maxBytes, " bytes");
        if (name.empty() && dtype.kind() == 'V') return;  // padding
        if (header_.columns.size() + elements > TableReader::maxColumns) {
            input_.fail("the array has more columns than the limit of ", TableReader::maxColumns);
        }
        constexpr std::size_t longestName = 1024;  // as each element repeats it
        if (elements > 1 && name.size() > longestName) input_.fail("the name ", excerpt(name), " is too long");

        const auto rest = std::make_shared<const Dtype>(dtype);
        dtype.shape = shape;
        for (std::size_t k = 0; k < elements; ++k, offset += dtype.bytes) {
            header_.columns.push_back({shape.empty() ? name : name + std::to_string(k),
                                       k == 0 ? std::make_shared<const Dtype>(dtype) : rest, offset});
        }
    }

    Dtype dtypeOf(const std::string& descr) const {
        const auto isAmong = [&](std::size_t k, std::string_view set) { return set.find(descr[k]) < set.size(); };
        const bool hasOrder = descr.size() >= 2 && isAmong(0, "<>|=");
        if (hasOrder && descr[1] == 'O') {
            input_.fail(
                "the array holds pickled Python objects, which are never loaded; save numbers, and text of a "
                "fixed length such as 'U20'");
        }
        expect(hasOrder && isAmong(1, "biufcmMSUV"), excerpt(descr) + " is no NumPy type");
        Dtype dtype{descr, capped(count(descr.substr(2), "[")) * (descr[1] == 'U' ? 4 : 1)};
        for (std::size_t k = 0; k < eagle::detail::numberTypeNames.size(); ++k) {
            const Dtype known = Dtype::of(static_cast<NumberType>(k));
            if (known.descr.substr(1) == descr.substr(1)) dtype.type = known.type;
        }
        return dtype;
    }

    /// Keeps products from overflowing, while what is beyond the limits stays so.
    static std::size_t capped(std::uint64_t size) { return std::min<std::uint64_t>(size, maxBytes + 1); }

    void expect(bool holds, std::string_view fault) const {
        if (!holds) input_.fail("the .npy header is malformed: ", fault);
    }

    const Input& input_;
    NpyHeader header_;
};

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

NpyHeader readNpyHeader(Input& input) {
    const std::string source = takeText(input);
    return Interpreter(input).read(LiteralParser(source, input).whole());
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
