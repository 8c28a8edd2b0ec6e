#pragma once

#include <QWidget>

#include "ui/document/workspace.h"

namespace hloscope {

// file › main › while %outer › body. Each part leads back there; the last offers its siblings.
class Breadcrumb final : public QWidget {
 public:
  explicit Breadcrumb(Workspace& workspace);

  QSize minimumSizeHint() const override { return {120, 28}; }

 protected:
  void resizeEvent(QResizeEvent*) override { Rebuild(); }

 private:
  struct Crumb {
    QString text;
    std::function<void()> follow;
  };

  std::vector<Crumb> Crumbs();
  void Rebuild();
  void OfferOtherCallees();

  const Document& document_;
  Navigator& navigator_;
  MapBrowser& map_;
  Notifier& notifier_;
  QWidget* strip_ = nullptr;
};

}  // namespace hloscope
