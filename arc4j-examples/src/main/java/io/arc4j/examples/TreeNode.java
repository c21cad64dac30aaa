package io.arc4j.examples;

import io.arc4j.Borrowed;
import io.arc4j.Scope;
import io.arc4j.Strong;
import io.arc4j.Weak;
import org.jspecify.annotations.Nullable;

/** A tree whose parents own their children. The pointers back are weak, so there is no cycle. */
final class TreeNode implements AutoCloseable {
  private final String name;
  @Borrowed private final @Nullable Weak<TreeNode> parent;
  private final Scope children;

  private TreeNode(String name, @Nullable Strong<TreeNode> parent) {
    this.name = name;
    try (Scope scope = Scope.open()) {
      this.parent = parent == null ? null : scope.own(parent.weak());
      this.children = scope.move();
    }
  }

  static Strong<TreeNode> root(String name) {
    return Strong.of(new TreeNode(name, null));
  }

  static Strong<TreeNode> add(Strong<TreeNode> parent, String name) {
    try (Strong<TreeNode> child = Strong.of(new TreeNode(name, parent))) {
      parent.get().children.own(child.retain());
      return child.move();
    }
  }

  /** Returns the names from the highest ancestor that is still alive. */
  String path() {
    try (Strong<TreeNode> above = parent == null ? null : parent.load()) {
      return above == null ? name : above.get().path() + "/" + name;
    }
  }

  @Override
  public void close() {
    children.close();
  }
}
