#pragma once

#include <memory>
#include <optional>

#include <QPoint>
#include <QPointF>
#include <QString>
#include <absl/status/status.h>

#include "core/picture/subject.h"
#include "ui/canvas/export.h"
#include "ui/canvas/pannable_view.h"

class QHelpEvent;

namespace hloscope {

class Canvas;

// The canvas: one computation, or both sides of one in a diff under a shared camera. It folds, cuts
// and lays out in the background, and shows progress and errors in place. It follows the palette
// from light to dark. The mouse, the wheel and pinching are its own; of the keys, only Enter is.
class GraphView final : public PannableView {
  Q_OBJECT

 public:
  enum class DiffStyle { kSideBySide, kOverlaid };

  // Where the view looks, in terms that outlast a new layout of the same computation.
  struct Camera {
    double zoom = 1;
    std::optional<InstructionRef> anchor;  // A node near the middle, if one was laid out.
    int section = 0;
    QPointF offset;  // Of the middle of the view, from the anchor or else from the section.
    bool shows_whole = false;  // If so, a small graph is shown whole again, however it has grown.
  };

  explicit GraphView(QWidget* parent = nullptr);
  ~GraphView() override;

  // Opens at a readable zoom on something useful, unless Reveal or RestoreCamera follows. With only
  // its pins, values or focus changed, the view stays where it is. Marks and selection are kept.
  void Show(Subject subject);
  // While held, it lays out no new subject, since another is about to follow.
  void SetHeld(bool held);

  const Subject& subject() const;
  // Shows a fusion's or a call's computation inside its box, or stops doing so, as a click on its
  // icon does. This lasts while the same computation is shown. See CanOpenInPlace.
  void ToggleOpened(InstructionRef instruction);

  void SetMarks(Marks marks);
  // Neither moves the view nor emits selected(). In a diff, its match is selected too.
  void SetSelection(std::optional<InstructionRef> instruction);
  std::optional<InstructionRef> selection() const;
  void SetDiffStyle(DiffStyle style);
  void SetLegendVisible(bool visible);

  // Pans to its node, or to a chip if it is folded: smoothly, only as far as needed, and as soon as
  // its section is laid out.
  void Reveal(InstructionRef instruction);
  void Fit();
  void ZoomIn();
  void ZoomOut();
  void ResetZoom();
  Camera camera() const;
  void RestoreCamera(const Camera& camera);

  // Whether everything visible is laid out and the camera is at rest.
  bool IsDrawn() const;
  // A point of this widget at which a click selects it. None until its section is laid out.
  std::optional<QPoint> PositionOf(InstructionRef instruction) const;

  // Why it cannot be laid out, if so.
  const absl::Status& error() const;

  ExportRequest ToExport(const QString& path) const;

 signals:
  // By a click on a node, a chip or a stub; none, by a click on the background.
  void selected(std::optional<hloscope::InstructionRef> instruction);
  // The size in a shape that the pointer is on, if any; and a click on one.
  void dimensionPointed(std::optional<hloscope::DimensionId> dimension);
  void dimensionChosen(hloscope::DimensionId dimension);
  // By a double click or Enter, on an instruction that calls computations.
  void activated(hloscope::InstructionRef instruction);
  void contextMenuRequested(std::optional<hloscope::InstructionRef> instruction,
                            QPoint global_position);

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void contextMenuEvent(QContextMenuEvent* event) override;

 private:
  void Pan(Point pixels) override;
  void ZoomAt(Point position, double factor) override;
  void Click(QPointF position) override;
  void Hover(QPointF position) override;
  void Activate(InstructionRef instruction);
  void ShowTooltip(const QHelpEvent& event);

  std::unique_ptr<Canvas> canvas_;

  bool holds_minimap_ = false;
  // The last click, which may be the first half of a double click.
  std::optional<QPointF> click_position_;
  std::optional<InstructionRef> clicked_card_;
};

}  // namespace hloscope
