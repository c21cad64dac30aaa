<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.arc4j</groupId>
    <artifactId>arc4j-parent</artifactId>
    <version>0.3.0</version>
  </parent>

  <artifactId>arc4j-junit</artifactId>
  <description>A JUnit extension that fails a test which leaves a handle open.</description>

  <dependencies>
    <dependency>
      <groupId>io.arc4j</groupId>
      <artifactId>arc4j</artifactId>
    </dependency>
    <dependency>
      <!-- The user has it already, and chooses between 5 and 6. -->
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter-api</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.platform</groupId>
      <artifactId>junit-platform-testkit</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <release>17</release>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-source-plugin</artifactId>
      </plugin>
      <plugin>
        <artifactId>maven-javadoc-plugin</artifactId>
        <configuration>
          <additionalOptions>
            <option>--snippet-path "${project.build.testSourceDirectory}"</option>
          </additionalOptions>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
