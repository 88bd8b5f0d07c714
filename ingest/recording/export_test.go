package recording

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// lane returns the samples of one channel.
func (c *contents) lane(i int) (samples []float32) {
	for ; i < len(c.samples); i += len(c.Channels) {
		samples = append(samples, c.samples[i])
	}
	return samples
}

// The files have invented values in instruments' layouts. Each holds 300 samples at 2 MHz, and its
// first channel equals that of lab_good.csv.
func TestExportsGiveThePlainFilesSamples(t *testing.T) {
	good := mustRead(t, "testdata/exports/lab_good.csv", Options{}).samples
	for name, want := range map[string]string{
		"lab_x_second.csv":          "Rigol CSV [CH1]",
		"lab_blank_second.csv":      "Rigol CSV [CH1 CH2]",
		"lab_start_increment.csv":   "Rigol CSV [CH1]",
		"lab_unknown_unit.txt":      "CSV [Piezo]",
		"lab_numbered_channels.csv": "Keysight CSV [CH1 CH2]",
		"lab_settings_beside.csv":   "Tektronix CSV [CH1]",
		"lab_numeric_titles.csv":    "LeCroy CSV [Ampl]",
		"lab_two_channels.lvm":      "LabVIEW .lvm [CH1 CH2]",
		"lab_two_headers.lvm":       "LabVIEW .lvm [CH1]",
		"lab_infinity_sign.csv":     "PicoScope CSV [Channel_A]",
	} {
		got, samples := mustRead(t, filepath.Join("testdata/exports", name), Options{}), slices.Clone(good)
		if name == "lab_infinity_sign.csv" {
			samples[250] = float32(math.Inf(1))
		}
		if text := fmt.Sprint(got.Format, " ", got.Channels); text != want || got.Rate != 2e6 || len(good) != 300 || !slices.Equal(got.lane(0), samples) {
			t.Errorf("%s: got %s with %d samples at %g Hz, want %s", name, text, len(got.lane(0)), got.Rate, want)
		}
	}
}

const lvmHead = "LabVIEW Measurement\t\nWriter_Version\t2\nSeparator\tTab\nDate\t2021/03/01\nTime\t09:59:58.5\n***End_of_Header***\t\n\t\n"

// exportLayouts follow exports that users have published. In a row, A and B stand for samples, T
// for the time in seconds at 2 MHz, U for it in microseconds, R for it to three digits, and N for
// the row's number.
var exportLayouts = map[string]struct{ head, row, want string }{
	"Rigol DS4000, counting from 22": {"X,CH1,CH2,Start,Increment,\nSequence,Volt,Volt,-1.400000e-03,5.000000e-07,", "N,A,B,", "Rigol CSV [CH1 CH2]"},
	"Rigol DS1204B":                  {",CH2,CH4\nSecond,Volt,Volt", "T,A,B, ", "Rigol CSV [CH2 CH4]"},
	"Rigol DS1102D":                  {"X,CH 1 (V),CH 2 (V)", "T,A,B", "Rigol CSV [CH_1_V CH_2_V]"},
	"Rigol with tInc":                {"Time(s),CH1(V),CH2(V),t0 = -5e-07s, tInc = 5e-07s,", "T,A,B,,", "Rigol CSV [CH1_V CH2_V]"},
	"Rigol with tInc, no times":      {"CH4V,t0 =-2.000000e+00, tInc = 5.000000e-07,", "A,,", "Rigol CSV [CH4V]"},
	"Siglent SDS1000X-E": {"Record Length,Analog:400\nSample Interval,CH1:0.0000005000000\nVertical Units,CH1:V,,,\nHorizontal Units,us,,,\nModel Number,SDS1202X-E,,,\nSource,CH1\nSecond,Volt",
		" T,A", "Siglent CSV [CH1]"},
	"Siglent with a rate":           {"Record Length,Analog:400\nSample Rate,2000000.0\nVertical Scale,CH1: 0.05\nSecond,Volt", "T,A,", "Siglent CSV [ch1]"},
	"Siglent with a false interval": {"Record Length,400\nSample Interval,CH1:0.0000000000013 CH2:0.0000000000013\n\nSource,CH1,CH2\nSecond,Volt,Volt", "T,A,B", "Siglent CSV [CH1 CH2]"},
	"Siglent with no settings":      {"Source,C2\nSecond,Value", "T,A", "Siglent CSV [C2]"},
	"Siglent, settings beside":      {"Record Length,400,,Source,CH1\nSample Interval,CH1:0.0000005,,Second,Volt", ",,,T,A", "Siglent CSV [CH1]"},
	"Keysight InfiniiVision":        {"points/segment = 400\nx-axis,2,4\nsecond,Volt,Volt", "T,A,B", "Keysight CSV [CH2 CH4]"},
	"Keysight Infiniium":            {",Channel 1\nRevision:,0\nPoints:,400\nXInc:,5.0E-07\nXOrg:,-1E-3\nXUnits:,Second\nMin Bandwidth:,0\nTime Tags (Channel 1),Channel 1", "T,A", "Keysight CSV [Channel_1]"},
	"Keysight Infiniium, no times":  {"Revision:  0\nPoints:    400\nXInc:      5.0E-07\nXUnits:    Second\nData:", "A", "Keysight CSV [ch1]"},
	"Tektronix MDO": {"Model,MDO3014\nFirmware Version,1.20\n\nWaveform Type,ANALOG,,Waveform Type,DIGITAL\nHorizontal Units,s,,Horizontal Units,s\nSample Interval,5e-07,,Sample Interval,5e-07\nRecord Length,4e+02,,Record Length,4e+02\n,,,,\nLabel,PCLK,,Label,FV\nTIME,CH1,,TIME,D11",
		"T,A,,T,B", "Tektronix CSV [CH1 D11]"},
	"Tektronix MSO, rounded times": {"Model,MSO44\nWaveform Type,ANALOG\nSample Interval,5.00000000e-07\nRecord Length,400\n,\nTIME,CH4", "R,A", "Tektronix CSV [CH4]"},
	"LeCroy with semicolons":       {"LECROYWR625Zi\xa9\x01;61392;Waveform\nSegments;1;SegmentSize;400\nSegment;TrigTime;TimeSinceSegment1\n#1;07-Mar-2007 07:39:21;0        \nTime;Ampl", "T;A", "LeCroy CSV [Ampl]"},
	"LeCroy with spaces":           {"LECROYWR104MXi 52137 Waveform\nSegments 1 SegmentSize 400\nSegment TrigTime TimeSinceSegment1\n#1 03-Apr-2017 14:53:22 0     \nTime Ampl", "T A", "LeCroy CSV [Ampl]"},
	"PicoScope in German":          {"Zeit;Kanal A;Kanal B\n(us);(V);(mV)\n", "U;A;B", "PicoScope CSV [Kanal_A Kanal_B]"},
	"lvm, a time for each channel": {lvmHead + "Channels\t2\t\t\t\nSamples\t400\t\t400\t\nDelta_X\t5.000000E-7\t\t5.000000E-7\t\n***End_of_Header***\nX_Value\tleft\tX_Value\tright\tComment",
		"T\tA\tT\tB", "LabVIEW .lvm [left right]"},
	"lvm, empty channels and comments": {lvmHead + "Notes\tX values guaranteed valid only for Dev0/Ai0\nChannels\t3\nSamples\t100\t0\t100\nDelta_X\t5.000000E-7\t1.000000\t5.000000E-7\n***End_of_Header***\nX_Value\tDev0/Ai0\tUntitled\tDev0/Ai2\tComment",
		"T\tA\t\tB\tall well", "LabVIEW .lvm [Dev0_Ai0 Dev0_Ai2]"},
	"lvm, default Delta_X":          {lvmHead + "Channels\t1\nSamples\t1\nDelta_X\t1.000000\n***End_of_Header***\nX_Value\tv\tComment", "T\tA", "LabVIEW .lvm [v]"},
	"lvm, a slower channel":         {lvmHead + "Channels\t2\nSamples\t400\t4\nDelta_X\t5E-7\t5E-5\n***End_of_Header***\nX_Value\tv\tw\tComment", "\tA", "LabVIEW .lvm [v]"},
	"lvm, the slower channel first": {lvmHead + "Channels\t2\nSamples\t1\t\t400\nDelta_X\t1\t\t5E-7\n***End_of_Header***\nX_Value\tw\tX_Value\tv\tComment", "\t\tT\tA", "LabVIEW .lvm [v]"},
	"lvm, a special block":          {lvmHead + "***Start_Special***\n1\t2\n***End_Special***\nChannels\t1\nDelta_X\t5,0E-7\n***End_of_Header***\nX_Value\tv\tComment", "\tA", "LabVIEW .lvm [v]"},
	"lvm with commas":               {"LabVIEW Measurement,\nSeparator,Comma\n***End_of_Header***,\n,\nChannels,1,\nDelta_X,5.0E-7,\n***End_of_Header***,,\nX_Value,v,Comment", ",A", "LabVIEW .lvm [v]"},
	"an unknown time heading":       {"Zeit,Sensor", "T,A", "CSV [Sensor]"},
	"an unknown heading, rounded":   {"tempo (us),v", "U,A", "CSV [v]"},
	"a column called start":         {"time,ch1,start", "T,A,B", "CSV [ch1 start]"},
	"an unknown counter":            {"nr,time,ch1", "N,T,A", "CSV [ch1]"},
	"a counter, then unknown time":  {"nr,x,ch1", "N,T,A", "CSV [ch1]"},
	"a temperature called T":        {"x,T,v", "T,B,A", "CSV [v]"},
	"units in spaced headings":      {"Time (s)  PZT (V)", "T  A", "CSV [PZT_V]"},
	"mechanical columns":            {"Time,LPDisp,NormStress,AE1,Vert (kN),PiezoLoadSide", "T,B,B,A,B,B", "CSV [AE1 PiezoLoadSide]"},
}

func exportText(head, row string, rows int) string {
	format := strings.NewReplacer("A", "%.2[1]f", "B", "%.2[2]f", "N", "%[3]d", "T", "%.7[4]f", "U", "%.1[5]f", "R", "%.2[6]E").Replace(row)
	return head + "\n" + lines(rows, func(i int) string {
		text := fmt.Sprintf(format, float64(sample(i))/4, float64(sample(i+5))/4, i+22, float64(i-100)/2e6, float64(i)/2, float64(i)/2e6-0.00995)
		if strings.Contains(row, ";") {
			return strings.ReplaceAll(text, ".", ",")
		}
		return text
	})
}

func TestExportLayouts(t *testing.T) {
	const rows = 400
	for name, c := range exportLayouts {
		for _, lineEnd := range []string{"\n", "\r\n"} {
			got, err := readAll(save(t, "x.csv", strings.ReplaceAll(exportText(c.head, c.row, rows), "\n", lineEnd)), Options{})
			if err != nil {
				t.Errorf("%s: %v", name, err)
				continue
			}
			last := got.chunks[len(got.chunks)-1]
			if text := fmt.Sprint(got.Format, " ", got.Channels); text != c.want || got.Rate != 2e6 || last.Index+int64(last.Frames()) != rows || len(got.runs) != 1 {
				t.Errorf("%s: got %s at %g Hz, ending at %d in %q", name, text, got.Rate, last.Index+int64(last.Frames()), got.runs)
			}
			for i, v := range got.lane(0) {
				if v != float32(sample(i))/4 {
					t.Errorf("%s: sample %d is %g", name, i, v)
					break
				}
			}
		}
	}
}

func TestTektronixChannelsSideBySide(t *testing.T) {
	settings := []string{`"Record Length",50,"Points"`, `"Sample Interval",5e-07,s`, `"Trigger Point",0,"Samples"`, `"Source",CH%d,`}
	got := mustRead(t, save(t, "x.csv", lines(50, func(i int) string {
		setting := `"",,`
		if i < len(settings) {
			setting = settings[i]
		}
		return fmt.Sprintf("%s,%g,%d,,%s,%[2]g,%[5]d", strings.Replace(setting, "%d", "1", 1), float64(i)/2e6, sample(i), strings.Replace(setting, "%d", "3", 1), -sample(i))
	})), Options{})
	if fmt.Sprint(got.Channels, got.samples[:4]) != "[CH1 CH3] [-100 100 -69 69]" || got.Rate != 2e6 || len(got.samples) != 100 {
		t.Errorf("got %+v and %v", got.Info, got.samples)
	}
}

func TestLeCroySegmentsAreRuns(t *testing.T) {
	head := "LECROYWP725Zi,50011,Waveform\nSegments,300,SegmentSize,20\nSegment,TrigTime,TimeSinceSegment1\n" +
		lines(300, func(i int) string { return fmt.Sprintf("#%d,07-Mar-2007 07:39:21,%d", i+1, i) }) + "Time,Ampl\n"
	got := mustRead(t, save(t, "x.csv", head+strings.Repeat(exportText("", "T,A", 20), 300)), Options{})
	if len(got.runs) != 300 || len(got.samples) != 6000 || got.Rate != 2e6 {
		t.Errorf("%d samples in %d runs at %g Hz", len(got.samples), len(got.runs), got.Rate)
	}
}

func TestLVMSegmentsFollowTheirHeaders(t *testing.T) {
	segment := func(clock string, x0 float64, row, interval string) string {
		return fmt.Sprintf("\t\nChannels\t1\t\nSamples\t1000\t\nDate\t2021/03/01\t\nTime\t10:00:%s\t\nX0\t%E\t\nDelta_X\t%s\t\n***End_of_Header***\t\t\nX_Value\tv\tComment\n", clock, x0, interval) +
			lines(1000, func(i int) string {
				return strings.ReplaceAll(row, "X", fmt.Sprint(x0+float64(i)/1000)) + fmt.Sprint(sample(i))
			})
	}
	for _, row := range []string{"\t", "X\t"} {
		for _, c := range []struct {
			clock string
			x0    float64
			want  string
		}{{"01.5", 0, "x@2000"}, {"00.5", 1, "x@2000"}, {"01,5000000000000000001", 1, "x@2000"}, {"07.5", 0, "x@8000"}, {"00.5", 0, "x-1@1000"}} {
			got := mustRead(t, save(t, "x.lvm", lvmHead+segment("00.5", 0, row, "0.001000")+segment(c.clock, c.x0, row, "0.001000")), Options{})
			last := got.chunks[len(got.chunks)-1]
			if end := fmt.Sprint(last.Run, "@", last.Index+int64(last.Frames())); end != c.want || len(got.samples) != 2000 || got.Rate != 1000 {
				t.Errorf("%q, %+v: %d samples at %g Hz end at %s", row, c, len(got.samples), got.Rate, end)
			}
		}
	}
	first := lvmHead + segment("00", 0, "\t", "0.001")
	for rest, cause := range map[string]string{
		segment("01", 0, "\t", "0.002"):                                       "Delta_X is 0.002",
		strings.Replace(segment("01", 0, "\t", "0.001"), "\tv\t", "\tw\t", 1): "other channels",
		"\toops\n\t1\n": `"oops" is not a number`,
	} {
		_, err := readAll(save(t, "x.lvm", first+rest), Options{})
		wantError(t, err, "line", cause)
	}
}

func TestReadingIsCheckedAgainstTheData(t *testing.T) {
	for _, c := range []struct {
		head, row string
		options   Options
		cause     error
		text      string
	}{
		{"Zeit", "T", Options{}, ErrNoSamples, "rises steadily"},
		{"time,LPDisp,NormStress", "T,A,B", Options{}, ErrNoSamples, "mechanical"},
		{"time,a", "T,A", Options{Channels: []string{"time"}}, ErrChannelChoice, "not a channel"},
		{"a,b", "T,A,B", Options{}, nil, "fewer names"},
		{"a,b,c", "A,B", Options{}, nil, "2 values where the table has 3"},
		{"Frequency,Channel A\n(kHz),(dBu)", "U,A", Options{}, nil, "spectrum"},
		{"time,a", "T,A", Options{Group: "g"}, nil, "only a TDMS file"},
		{"time,a", "T,A", Options{Inputs: []string{"b"}}, ErrInputChoice, "the columns are time, a"},
		{"x,a", "T,A", Options{Inputs: []string{"a"}}, nil, `needs a column "time"`},
	} {
		_, err := readAll(save(t, "x.csv", exportText(c.head, c.row, 50)), c.options)
		if wantError(t, err, c.text); c.cause != nil && !errors.Is(err, c.cause) {
			t.Errorf("%q: %v is not %v", c.head, err, c.cause)
		}
	}
}

// A slow signal that only rises is not a line.
func TestARisingSignalStaysAChannel(t *testing.T) {
	got := mustRead(t, save(t, "x.csv", "a,b\n"+lines(500, func(i int) string { return fmt.Sprintf("%.3f,%d", 1-math.Exp(-float64(i)/200), sample(i)) })), Options{})
	if len(got.Channels) != 2 || got.Rate != 0 {
		t.Errorf("got %+v", got.Info)
	}
}

func TestAGivenRateAlsoSetsTheTimes(t *testing.T) {
	got := mustRead(t, save(t, "x.csv", "time,a\n"+lines(batchRows+1, func(i int) string { return fmt.Sprint(i*250, ",", sample(i)) })), Options{Rate: 4e6})
	if last := got.chunks[len(got.chunks)-1]; last.Time.Sub(Epoch) != batchRows*250*time.Nanosecond || last.Index != batchRows {
		t.Errorf("sample %d is at %v", last.Index, last.Time)
	}
}

func TestTableOfInputs(t *testing.T) {
	got := mustRead(t, save(t, "x.csv", "Time (ms);var 1;Slip;shear_stress;note\n100;1,5;7;2;a\n200;;8;3;b\n"), Options{Inputs: []string{"var_1"}, Extra: []string{"slip"}})
	last := got.rows[len(got.rows)-1]
	if text := fmt.Sprint(got.Features, got.rows[0].Values, last.Index, last.Time.Sub(Epoch), last.Values, last.Extra, last.Stress); text != "[var_1] [1.5] 2 200ms [NaN] [8] 3" {
		t.Error(text)
	}
}

func FuzzExports(f *testing.F) {
	for _, c := range exportLayouts {
		f.Add([]byte(exportText(c.head, c.row, 6)))
	}
	beside, err := os.ReadFile("testdata/exports/lab_settings_beside.csv")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(beside[:200])
	f.Fuzz(checkBytes)
}
