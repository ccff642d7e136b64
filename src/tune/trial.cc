#include "tune/trial.h"

#include <nlohmann/json.hpp>

namespace codegen {
namespace {

using nlohmann::json;

json ToJson(const Variant& variant) { return variant ? json(*variant) : json(); }
Variant ToVariant(const json& value) {
  return value.is_null() ? Variant() : value.get<std::string>();
}

std::string Dump(const json& value) {
  return value.dump(-1, ' ', false, json::error_handler_t::replace);
}

template <typename Read>
auto Reading(const std::string& text, const Read& read) {
  try {
    return read(json::parse(text));
  } catch (const json::exception& error) {
    throw Error(std::string("this is no message of this release's tuner: ") + error.what());
  }
}

}  // namespace

std::string Trial::Encode() const {
  return Dump(json::array({source, target, sizes, seed, ToJson(candidate), ToJson(rival)}));
}

Trial Trial::Decode(const std::string& text) {
  return Reading(text, [](const json& v) {
    return Trial{v.at(0), v.at(1), v.at(2), v.at(3), ToVariant(v.at(4)), ToVariant(v.at(5))};
  });
}

std::string TrialReply::Encode() const {
  return Dump(json::array({verdict, device, seconds, rival_seconds, message}));
}

TrialReply TrialReply::Decode(const std::string& text) {
  return Reading(
      text, [](const json& v) { return TrialReply{v.at(0), v.at(1), v.at(2), v.at(3), v.at(4)}; });
}

}  // namespace codegen
