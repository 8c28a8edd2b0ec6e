#include <cstring>
#include <random>
#include <string>

#include "core/io/module_file.h"
#include "tests/fuzz/exercise.h"
#include "tests/fuzz/mutate_text.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  std::mt19937 random(seed);
  if (random() % 3 == 0) return LLVMFuzzerMutate(data, size, max_size);
  const std::string text =
      hloscope::MutateText(hloscope::AsText(data, size), random).substr(0, max_size);
  std::memcpy(data, text.data(), text.size());
  return text.size();
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  for (hloscope::ModuleFile& file :
       hloscope::ReadModules("fuzz", std::string(hloscope::AsText(data, size)))) {
    const std::string message = file.Format(file.diagnostics);
    hloscope::Require(file.module != nullptr || !message.empty(), "a refusal says why");
    if (file.module != nullptr) hloscope::Exercise(std::move(file.module));
  }
  return 0;
}
