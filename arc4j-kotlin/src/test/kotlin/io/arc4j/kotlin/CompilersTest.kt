package io.arc4j.kotlin

import io.arc4j.Strong
import java.io.ByteArrayOutputStream
import java.io.File
import java.io.PrintStream
import java.io.StringWriter
import java.nio.file.Files
import java.nio.file.Path
import javax.annotation.processing.AbstractProcessor
import javax.annotation.processing.RoundEnvironment
import javax.annotation.processing.SupportedAnnotationTypes
import javax.lang.model.SourceVersion
import javax.lang.model.element.TypeElement
import javax.tools.ToolProvider
import org.assertj.core.api.Assertions.assertThat
import org.jetbrains.kotlin.cli.common.ExitCode
import org.jetbrains.kotlin.cli.jvm.K2JVMCompiler
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.io.TempDir

/** What each compiler says of `Strong.use`. */
class CompilersTest {
  @TempDir lateinit var directory: Path

  private val output = ByteArrayOutputStream()

  private fun classPathOf(vararg types: Class<*>) =
    types.joinToString(File.pathSeparator) {
      File(it.protectionDomain.codeSource.location.toURI()).path
    }

  private fun write(name: String, source: String) =
    Files.writeString(directory.resolve(name), source.trimIndent()).toString()

  @Test
  fun kotlinWarnsOfEachUseThatDoesNotCloseAndOfNoOther() {
    val warnings = compileKotlin(Strong::class.java, Unit::class.java, LeavesHandleOpen::class.java)

    assertThat(warnings.keys).containsExactly(3, 4)
    assertThat(warnings.values).allMatch { "leaves the handle open" in it && "borrow { }" in it }
  }

  @Test
  fun theUseThatClosesNeedsOnlyTheCoreLibrary() {
    assertThat(compileKotlin(Strong::class.java, Unit::class.java)).doesNotContainKey(2)
  }

  /** Returns the warnings by line. */
  private fun compileKotlin(vararg libraries: Class<*>): Map<Int, String> {
    val file =
      write(
        "User.kt",
        """
        import io.arc4j.*
        fun closes(handle: Strong<String>) = handle.use { it.get().length }
        fun typed(handle: Strong<String>) = handle.use<Int, Exception> { it.length }
        fun passed(handle: Strong<String>, body: Use<String, Int, Exception>) = handle.use(body)
        """,
      )
    val classPath = classPathOf(*libraries)

    val status =
      K2JVMCompiler()
        .exec(PrintStream(output), "-no-stdlib", "-cp", classPath, "-d", "$directory", file)

    assertThat(status).describedAs("$output").isEqualTo(ExitCode.OK)
    return Regex("""User\.kt:(\d+):\d+: warning: (.*)""").findAll("$output").associate {
      it.groupValues[1].toInt() to it.groupValues[2]
    }
  }

  /** A processor that writes a file makes javac open every annotation that it has seen named. */
  @SupportedAnnotationTypes("*")
  private class Generator : AbstractProcessor() {
    private var isDone = false

    override fun getSupportedSourceVersion(): SourceVersion = SourceVersion.latest()

    override fun process(annotations: Set<TypeElement>, round: RoundEnvironment): Boolean {
      if (!isDone) {
        processingEnv.elementUtils.getTypeElement("io.arc4j.Strong").enclosedElements.forEach {
          it.annotationMirrors.forEach { mirror -> mirror.annotationType.asElement().kind }
        }
        processingEnv.filer.createSourceFile("Made").openWriter().use { it.write("class Made {}") }
      }
      isDone = true
      return false
    }
  }

  @Test
  fun javaSaysNothing() {
    val file = write("User.java", "class User { int n = io.arc4j.Strong.immortal(1).use(n -> n); }")
    val options = listOf("-Xlint:all", "-cp", classPathOf(Strong::class.java), "-d", "$directory")
    val javac = ToolProvider.getSystemJavaCompiler()
    val messages = StringWriter()

    val isCompiled =
      javac.getStandardFileManager(null, null, null).use { files ->
        javac
          .getTask(messages, files, null, options, null, files.getJavaFileObjects(file))
          .apply { setProcessors(listOf(Generator())) }
          .call()
      }

    assertThat("$messages").isEmpty()
    assertThat(isCompiled).isTrue()
  }
}
