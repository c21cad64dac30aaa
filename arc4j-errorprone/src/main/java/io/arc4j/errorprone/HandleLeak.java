package io.arc4j.errorprone;

import com.google.errorprone.BugPattern;
import java.io.Serial;

/** An owned handle is not closed or handed on, on some path. */
@BugPattern(
    summary = "An owned handle is not closed or handed on, on some path.",
    severity = BugPattern.SeverityLevel.ERROR,
    linkType = BugPattern.LinkType.NONE)
public final class HandleLeak extends FlowCheck {
  @Serial private static final long serialVersionUID = 1;

  /** Makes the check, for Error Prone. */
  public HandleLeak() {}
}
