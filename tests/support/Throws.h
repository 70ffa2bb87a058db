// Checks the text of an error.
#pragma once

#include <eagle/core/Error.h>
#include <gtest/gtest.h>

#include <initializer_list>
#include <string_view>

namespace support {

/// Succeeds if the action throws an eagle::Error whose text holds every phrase.
template <class Action>
testing::AssertionResult throwsSaying(std::initializer_list<std::string_view> phrases, const Action& action) {
    try {
        action();
    } catch (const eagle::Error& error) {
        for (const std::string_view phrase : phrases) {
            if (std::string_view(error.what()).find(phrase) == std::string_view::npos) {
                return testing::AssertionFailure() << '"' << error.what() << "\" lacks \"" << phrase << '"';
            }
        }
        return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace support
