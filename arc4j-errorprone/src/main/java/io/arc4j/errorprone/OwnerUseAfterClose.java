package io.arc4j.errorprone;

import com.google.errorprone.BugPattern;
import java.io.Serial;

/** An owner of your own, or one in a field or a container, is used after its close. */
@BugPattern(
    summary = "An owner of your own, or one in a field or a container, is used after its close.",
    severity = BugPattern.SeverityLevel.WARNING,
    linkType = BugPattern.LinkType.NONE)
public final class OwnerUseAfterClose extends FlowCheck {
  @Serial private static final long serialVersionUID = 1;

  /** Makes the check, for Error Prone. */
  public OwnerUseAfterClose() {}
}
