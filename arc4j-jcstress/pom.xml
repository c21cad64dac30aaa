<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.arc4j</groupId>
    <artifactId>arc4j-parent</artifactId>
    <version>0.3.0</version>
  </parent>

  <artifactId>arc4j-jcstress</artifactId>
  <description>Two-thread race tests of arc4j, on real hardware.</description>

  <properties>
    <maven.install.skip>true</maven.install.skip>
    <jcstress.version>0.16</jcstress.version>
    <!-- One JVM for each race, with the optimising compiler. Pinning threads and long strides slow its start. -->
    <jcstress.options>-m quick -iters 1 -time 300 -strideCount 10 -af NONE -sc false -pth false -jvmArgs -XX:-TieredCompilation</jcstress.options>
    <!-- A regular expression that chooses among the races. -->
    <races>.*</races>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.arc4j</groupId>
      <artifactId>arc4j</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.arc4j</groupId>
      <artifactId>arc4j-caffeine</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.openjdk.jcstress</groupId>
      <artifactId>jcstress-core</artifactId>
      <version>${jcstress.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <!-- There are only tests here, and the compiler plugin warns of a missing class directory. -->
    <outputDirectory>${project.build.testOutputDirectory}</outputDirectory>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <annotationProcessorPaths combine.children="append">
            <path>
              <groupId>org.openjdk.jcstress</groupId>
              <artifactId>jcstress-core</artifactId>
              <version>${jcstress.version}</version>
            </path>
          </annotationProcessorPaths>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <includes>
            <include>**/JcstressTest.java</include>
          </includes>
          <systemPropertyVariables>
            <stress.options>${jcstress.options}</stress.options>
            <stress.races>${races}</stress.races>
          </systemPropertyVariables>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <executions>
          <execution>
            <id>default-jar</id>
            <phase>none</phase>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <!-- Split compilation gives each actor each compiler in turn. -->
      <id>long</id>
      <properties>
        <jcstress.options>-m quick -iters 1 -time 200 -sc true -pth false</jcstress.options>
      </properties>
    </profile>
  </profiles>
</project>
