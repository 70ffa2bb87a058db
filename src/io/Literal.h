// As much of Python's literals as the header of a .npy file uses.
#pragma once

#include <algorithm>
#include <cctype>
#include <charconv>
#include <vector>

#include "Input.h"
#include "Unicode.h"

namespace eagle::io::detail {

struct Literal {
    /// '{', '[' or '(' for one that has items; '"' for a string; 'w' for a word, such as a number or True.
    char kind = 'w';
    std::string text;
    std::vector<Literal> items;  ///< a dictionary's keys and values alternate
};

class LiteralParser {
public:
    LiteralParser(std::string_view source, const Input& input) : rest_(source), input_(input) {}

    Literal whole() {
        Literal literal = value(0);
        skipSpace();
        if (!rest_.empty()) fail();
        return literal;
    }

private:
    static constexpr int deepest = 16;

    Literal value(int depth) {
        skipSpace();
        if (rest_.empty() || depth > deepest) fail();
        const char first = rest_.front();
        if (first == '\'' || first == '"') return {'"', string(), {}};

        const std::size_t bracket = std::string_view("{[(").find(first);
        if (bracket == std::string_view::npos) return {'w', word(), {}};
        const char last = "}])"[bracket];
        Literal list{take(), {}, {}};
        while (!skip(last)) {
            list.items.push_back(value(depth + 1));
            const bool isKey = first == '{' && list.items.size() % 2 == 1;
            if (!skip(isKey ? ':' : ',') && (isKey || !rest_.starts_with(last))) fail();
        }
        return list;
    }

    std::string word() {
        std::string text;
        while (!rest_.empty() && std::isalnum(static_cast<unsigned char>(rest_.front())) != 0) text += take();
        if (text.empty()) fail();
        return text;
    }

    std::string string() {
        std::string text;
        for (const char quote = take();;) {
            const char c = take();
            if (c == quote) return text;
            text += c == '\\' ? escaped() : std::string(1, c);
        }
    }

    std::string escaped() {
        const char c = take();
        if (const std::size_t k = std::string_view("nrt\\'\"").find(c); k != std::string_view::npos) {
            return {"\n\r\t\\'\""[k]};
        }
        const std::size_t size = std::string_view("xuU").find(c);
        if (size == std::string_view::npos || rest_.size() < 2U << size) fail();
        const std::string_view digits = rest_.substr(0, 2U << size);
        const char* const end = digits.data() + digits.size();
        std::uint32_t point = 0;
        if (std::from_chars(&digits.front(), end, point, 16).ptr != end) fail();
        const std::optional<std::string> text = toUtf8(std::u32string(1, point));
        if (!text) fail();
        rest_.remove_prefix(digits.size());
        return *text;
    }

    char take() {
        if (rest_.empty()) fail();
        const char c = rest_.front();
        rest_.remove_prefix(1);
        return c;
    }

    bool skip(char c) {
        skipSpace();
        return rest_.starts_with(c) && take() == c;
    }

    void skipSpace() { rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(" \t\r\n"))); }

    [[noreturn]] void fail() const {
        input_.fail("the .npy header is malformed at ", rest_.empty() ? "its end" : excerpt(rest_));
    }

    std::string_view rest_;
    const Input& input_;
};

}  // namespace eagle::io::detail
