#pragma once

#include <QObject>

#include "ui/document/navigator.h"
#include "ui/document/runner.h"

namespace hloscope {

// Finds the first stage of the timeline that changes the results.
class Bisector final : public QObject {
 public:
  Bisector(Document& document, Navigator& navigator, Activity& activity);

  // Opens the diff of the stage at fault, at the first instruction that differs.
  void Bisect(const Runner::Inputs& inputs);
  void Cancel() { bisecting_.Cancel(); }

 private:
  Document& document_;
  Navigator& navigator_;
  Activity& activity_;
  JobSlot bisecting_;
};

}  // namespace hloscope
