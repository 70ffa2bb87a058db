// The exception for a column that a call refuses, before anything has run.
#pragma once

#include <eagle/core/Error.h>

#include <memory>

namespace eagle::detail {

/// What is wrong, as data, so that the Python package can say it in its own words and add its advice.
struct Mismatch {
    const char* rule;  // "length", "overlap", "type", "components", "read-only" or "not one value"
    std::string column;
    std::string found{};
    std::string expected{};
    std::string other{};  // the column that it disagrees with
};

class ColumnError : public Error {
public:
    using Error::Error;

    [[gnu::cold]] ColumnError(std::string_view operation, std::string_view cause, Mismatch facts)
        : Error(operation, cause), mismatch(std::make_shared<Mismatch>(std::move(facts))) {}

    std::shared_ptr<const Mismatch> mismatch;  // null if the text says all
};

}  // namespace eagle::detail
