package io.arc4j.errorprone;

import com.google.errorprone.BugPattern;
import java.io.Serial;

/** A handle is used after it was closed, moved or consumed. */
@BugPattern(
    summary = "A handle is used after it was closed, moved or consumed.",
    severity = BugPattern.SeverityLevel.ERROR,
    linkType = BugPattern.LinkType.NONE)
public final class HandleUseAfterClose extends FlowCheck {
  @Serial private static final long serialVersionUID = 1;

  /** Makes the check, for Error Prone. */
  public HandleUseAfterClose() {}
}
