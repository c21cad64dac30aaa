package io.arc4j.errorprone;

import static com.google.errorprone.util.ASTHelpers.getSymbol;
import static java.util.Objects.requireNonNull;

import com.google.errorprone.util.ASTHelpers;
import com.sun.source.tree.ClassTree;
import com.sun.source.tree.ExpressionTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.TryTree;
import com.sun.source.tree.VariableTree;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import io.arc4j.errorprone.Status.Role;
import io.arc4j.errorprone.World.Cell;
import io.arc4j.errorprone.World.Plain;
import io.arc4j.errorprone.World.Value;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Pattern;
import javax.lang.model.element.ElementKind;
import org.jspecify.annotations.Nullable;

/** Follows the owners in the fields of {@code this} through one method. */
final class OwnedFields {
  // A field that no constructor fills may be empty, unless the method's name says otherwise.
  private static final Pattern REPLACES =
      Pattern.compile(
          "(set|replace|update|swap|switch|reload|refresh|rotate|reset|clear|use)([A-Z].*)?");
  private static final Pattern FILLS =
      Pattern.compile("(re)?(open|start|connect)([A-Z].*)?|init.*");

  private final Map<VarSymbol, VariableTree> owned = new LinkedHashMap<>();
  private final Effects effects;
  private final Body body;
  private final Summaries summaries;

  OwnedFields(Effects effects) {
    this.effects = effects;
    this.body = effects.body;
    this.summaries = effects.summaries;
    if (body.method != null && !getSymbol(body.method).isStatic()) {
      for (Tree member :
          requireNonNull(ASTHelpers.findEnclosingNode(body.path, ClassTree.class)).getMembers()) {
        if (member instanceof VariableTree field && summaries.isOwned(getSymbol(field))) {
          owned.put(getSymbol(field), field);
        }
      }
    }
  }

  boolean owns(@Nullable Symbol field) {
    return field instanceof VarSymbol variable && owned.containsKey(variable);
  }

  void enter(World world) {
    owned.forEach((field, tree) -> {
      if (body.isConstructor()) {
        ExpressionTree initializer = tree.getInitializer();
        if (initializer != null && summaries.isOwnedValue(initializer)) {
          world.put(field, world.create(initializer, Status.of(Role.FIELD, /* isBasic= */ false)));
        }
      } else if (body.isClose() || !body.mentions.of(field).isEmpty()) {
        Role role = isFilled(field) ? Role.FIELD : Role.EITHER;
        world.put(field, world.create(tree, Status.of(role, /* isBasic= */ false)));
      }
    });
  }

  /** For code that may do anything to the fields. */
  void forget(World world) {
    for (VarSymbol field : owned.keySet()) {
      effects.handOn(world, world.read(field));
      world.put(field, Plain.UNKNOWN);
    }
  }

  boolean holdAny(World world) {
    return owned.keySet().stream()
        .anyMatch(field -> world.status(world.read(field)).mustBeClosed());
  }

  /** Checks a value that a method is returning for its caller to own. */
  void checkResult(World world, Value result, Tree where) {
    MethodSymbol method = getSymbol(requireNonNull(body.method));
    for (VarSymbol field : owned.keySet()) {
      if (result instanceof Cell
          && result.equals(world.read(field))
          && summaries.inFile.closes(field)
          && effects.contract.givesOwner(method)
          && body.mentions.variables().stream()
              .noneMatch(it -> it.getKind().isField() && body.mentions.assigns(it))) {
        effects.report(
            world,
            Mistake.BORROWED_KEPT,
            /* isBasic= */ false,
            where,
            effects.quote(where),
            "returned for the caller to close",
            Contract.canRetain(field.type)
                ? "Return a handle from its retain(), or mark the method @Borrowed"
                : "Mark the method @Borrowed");
      }
    }
  }

  void exit(World world) {
    String how = effects.findings.describe(world, body.path.getLeaf());
    owned.forEach((field, tree) -> {
      if (world.read(field) instanceof Cell cell && world.status(cell).mustBeClosed()) {
        if (body.isConstructor() && world.thrown != null) {
          effects.report(
              world,
              Mistake.FIELD_LOST_AT_BIRTH,
              /* isBasic= */ false,
              cell.origin(),
              effects.quote(cell.origin()),
              how);
        } else if (body.isClose() && !isExcused(world, field)) {
          effects.report(
              world,
              Mistake.FIELD_LEFT_OPEN,
              /* isBasic= */ false,
              requireNonNull(body.method),
              effects.quote(tree),
              how);
        }
      }
    });
    forget(world);
  }

  private boolean isFilled(VarSymbol field) {
    CharSequence name = requireNonNull(body.method).getName();
    return body.isClose()
        || REPLACES.matcher(name).matches()
        || (summaries.isFilledAtBirth(field) && !FILLS.matcher(name).matches());
  }

  private boolean isExcused(World world, VarSymbol field) {
    if (field.owner.getKind() != ElementKind.RECORD && !summaries.inFile.givesUp(field)) {
      return true; // The field itself is reported.
    } else if (world.thrown != null) {
      return !effects.findings.isStrict
          && (world.jump instanceof TryTree
              || (world.jump instanceof MethodInvocationTree call
                  && Contract.isClose(getSymbol(call))));
    } else if (summaries.inFile.givesUp(field) && !summaries.inFile.closes(field)) {
      return true; // It is handed on elsewhere.
    }
    return world.branch != null && isGuard(world.branch);
  }

  /** Whether a condition may say that an earlier call has closed the object, or that none may. */
  private boolean isGuard(Tree condition) {
    return (condition instanceof MethodInvocationTree call
            && getSymbol(call).name.toString().matches("is(Closed|Open)"))
        || body.mentionsIn(condition).variables().stream()
            .anyMatch(it ->
                Contract.isLocal(it)
                    || it.name.toString().matches("(?i).*(own|closed).*")
                    || body.mentions.assigns(it)
                    || body.mentions.calls(
                        it, method -> method.name.toString().matches("set|.*And[A-Z].*")));
  }
}
