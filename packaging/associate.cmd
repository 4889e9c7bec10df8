@echo off
rem Lets the app in this folder open .iris files, for this user only.
reg add "HKCU\Software\Classes\.iris" /ve /d IrisStudio.Project /f
reg add "HKCU\Software\Classes\IrisStudio.Project" /ve /d "Iris Studio project" /f
reg add "HKCU\Software\Classes\IrisStudio.Project\shell\open\command" /ve /d "\"%~dp0Iris Studio.exe\" \"%%1\"" /f
