package io.arc4j.faults;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Handle;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/**
 * Fails each of the library's allocations in turn: once that one alone, and once that one and all
 * after it. It runs on a copy of the library in which each allocation first calls {@link
 * #allocate}.
 */
public final class HeapFaults {
  private static Thread victim;
  private static int untilFailure;
  private static boolean staysFull;
  private static boolean hasFailed;

  private HeapFaults() {}

  public static void allocate() {
    if (Thread.currentThread().equals(victim)
        && (untilFailure-- == 0 || (hasFailed && staysFull))) {
      hasFailed = true;
      throw new OutOfMemoryError("injected");
    }
  }

  public static void main(String[] args) throws Exception {
    for (Operation operation : Operation.all()) {
      try {
        System.out.println(operation.name() + ": " + sweep(operation) + " allocations");
      } catch (AssertionError e) {
        System.out.println("FAILED " + operation.name() + ", with staysFull=" + staysFull);
        e.printStackTrace(System.out);
      }
    }
  }

  /** Returns the number of allocations that the operation makes. */
  static int sweep(Operation operation) throws Exception {
    attempt(operation, Integer.MAX_VALUE); // The first use has allocations of its own.
    int failing = 0;
    for (boolean forGood : new boolean[] {false, true}) {
      staysFull = forGood;
      failing = 0;
      while (attempt(operation, failing)) {
        failing++;
      }
    }
    return failing;
  }

  /** Returns whether the operation got as far as the allocation with this number. */
  private static boolean attempt(Operation operation, int failing) throws Exception {
    Trial trial = operation.newTrial();
    untilFailure = failing;
    hasFailed = false;
    victim = Thread.currentThread();
    trial.run();
    victim = null;
    if (trial.finishAndFindLoss()) {
      throw new AssertionError("something was lost at allocation " + failing);
    }
    return hasFailed;
  }

  /** Copies the library's classes and resources, and puts the call before each allocation. */
  static void instrument(Path classes, Path copy) throws IOException {
    try (Stream<Path> files = Files.walk(classes)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        Path target = copy.resolve(classes.relativize(file));
        Files.createDirectories(target.getParent());
        byte[] bytes = Files.readAllBytes(file);
        Files.write(target, file.toString().endsWith(".class") ? instrument(bytes) : bytes);
      }
    }
  }

  static byte[] instrument(byte[] original) {
    var reader = new ClassReader(original);
    var writer = new ClassWriter(reader, 0); // It keeps the order of the constants.
    reader.accept(
        new ClassVisitor(Opcodes.ASM9, writer) {
          @Override
          public MethodVisitor visitMethod(
              int access, String name, String type, String signature, String[] exceptions) {
            MethodVisitor next = super.visitMethod(access, name, type, signature, exceptions);
            return name.equals("<clinit>") ? next : new Instrumenter(next);
          }
        },
        0);
    return writer.toByteArray();
  }

  /** The call comes just after the instruction, since a stack map may name the address of a NEW. */
  private static final class Instrumenter extends MethodVisitor {
    Instrumenter(MethodVisitor next) {
      super(Opcodes.ASM9, next);
    }

    @Override
    public void visitTypeInsn(int opcode, String type) {
      super.visitTypeInsn(opcode, type);
      callIf(opcode == Opcodes.NEW || opcode == Opcodes.ANEWARRAY);
    }

    @Override
    public void visitIntInsn(int opcode, int operand) {
      super.visitIntInsn(opcode, operand);
      callIf(opcode == Opcodes.NEWARRAY);
    }

    @Override
    public void visitInvokeDynamicInsn(String name, String type, Handle link, Object... arguments) {
      super.visitInvokeDynamicInsn(name, type, link, arguments);
      callIf(!type.startsWith("()")); // A capturing lambda, or a concatenation.
    }

    /** These of the JDK's methods allocate on the library's behalf. */
    @Override
    public void visitMethodInsn(
        int opcode, String owner, String name, String type, boolean isInterface) {
      callIf(
          owner.startsWith("java/")
              && name.matches(
                  "add|put|putIfAbsent|compute|copyOf|valueOf|iterator|stream|ensureCapacity"
                      + "|of[A-Z]\\w*|asSlice|reinterpret|newProxyInstance|whenComplete|map|open"));
      super.visitMethodInsn(opcode, owner, name, type, isInterface);
    }

    private void callIf(boolean allocates) {
      if (allocates) {
        super.visitMethodInsn(
            Opcodes.INVOKESTATIC, "io/arc4j/faults/HeapFaults", "allocate", "()V", false);
      }
    }
  }
}
