#include "core/eval/kernels/tuples.h"

#include <utility>

namespace hloscope::eval {
namespace {

constexpr size_t kMostSpareLists = 64;

thread_local std::vector<std::vector<Literal>> spare_lists;

}  // namespace

std::vector<Literal> SpareList() {
  if (spare_lists.empty()) return {};
  std::vector<Literal> list = std::move(spare_lists.back());
  spare_lists.pop_back();
  return list;
}

void Discard(std::vector<Literal> list) {
  for (Literal& element : list) Discard(std::move(element));
  list.clear();
  if (spare_lists.size() < kMostSpareLists) spare_lists.push_back(std::move(list));
}

Literal Share(const Literal& value) {
  if (value.elements().empty() || !value.shape().is_tuple()) return value;
  std::vector<Literal> elements = SpareList();
  for (const Literal& element : value.elements()) elements.push_back(Share(element));
  return Literal::Tuple(std::move(elements));
}

Literal Bundle(const Shape& shape, std::vector<Literal> arrays) {
  if (shape.is_tuple()) return Literal::Tuple(std::move(arrays));
  Literal only = std::move(arrays.front());
  Discard(std::move(arrays));
  return only;
}

}  // namespace hloscope::eval
