#pragma once

#include <string>

namespace hloscope {

struct ToyModel {
  int layers = 4;
  bool has_scopes = true;
  int odd_layer = -1;  // That has one more tanh.
};

// A transformer's forward pass, with an attention and an mlp in each layer, as HLO text.
std::string ToyModelText(const ToyModel& model);

}  // namespace hloscope
