#include "forms.h"

#include "operands.h"
#include "support/text.h"

#include <fmt/format.h>

namespace hone::instruction_forms {
namespace {

struct Family {
  /// Braces hold alternatives, as in a shell. They do not nest.
  std::string_view pattern;
  /// The result and then the operands. T is the last modifier, D the one before it, and W is twice as wide as
  /// T.
  std::string_view types;
  /// If it takes more than the instruction itself: {0} is its spelling, {1} the result's bits and {2} its
  /// type. %t is another register like the result.
  std::string_view code = {};
};

constexpr std::string_view inGlobal =
    "st.global.b{1} [%cell], %a0; {0} %d, [%cell], %a1; ld.global.b{1} %d, [%cell];";
constexpr std::string_view inShared =
    "st.shared.b{1} [%own], %a0; {0} %d, [%own], %a1; ld.shared.b{1} %d, [%own];";

constexpr Family families[] = {
    {"{add,sub,min,max,div,rem,mul.lo,mul.hi}.{s,u}{16,32,64}", "T T T"},
    {"{add,sub}.sat.s32", "T T T"},
    {"{abs,neg}.s{16,32,64}", "T T"},
    {"mul.wide.{s,u}{16,32}", "W T T"},
    {"{mad.lo,mad.hi,sad}.{s,u}{16,32,64}", "T T T T"},
    {"mad.wide.{s,u}{16,32}", "W T T W"},
    {"mul24.{lo,hi}.{s,u}32", "T T T"},
    {"mad24.{lo,hi}.{s,u}32", "T T T T"},
    {"{dp4a,dp2a.lo,dp2a.hi}.{s,u}32.{s,u}32", "T T T T"},
    {"addc.u{32,64}", "T T T T", "add.cc.u{1} %d, %a0, %a1; {0} %d, %a2, %d;"},
    {"subc.u{32,64}", "T T T T", "sub.cc.u{1} %d, %a0, %a1; {0} %d, %a2, %d;"},
    {"madc.{lo,hi}.u{32,64}", "T T T T", "mad.lo.cc.u{1} %d, %a0, %a1, %a2; {0} %d, %a0, %a1, %a2;"},

    {"{and,or,xor}.{pred,b16,b32,b64}", "T T T"},
    {"{not,cnot}.b{16,32,64}", "T T"},
    {"{shl.b,shr.s,shr.u}{16,32,64}", "T T count"},
    {"shf.{l,r}.{wrap,clamp}.b32", "T T T count"},
    {"{popc,clz}.b{32,64}", "u32 T"},
    {"brev.b{32,64}", "T T"},
    {"bfind{,.shiftamt}.{s,u}{32,64}", "u32 T"},
    {"bfe.{s,u}{32,64}", "T T count count"},
    {"bfi.b{32,64}", "T T T count count"},
    {"prmt.b32{,.f4e,.b4e,.rc8,.ecl,.ecr,.rc16}", "b32 b32 b32 b32"},
    {"bmsk.{wrap,clamp}.b32", "T count count"},
    {"szext.{wrap,clamp}.{s,u}32", "T T count"},
    {"lop3.b32", "T T T T", "{0} %d, %a0, %a1, %a2, 0xca;"},

    {"setp.{eq,lt,ge}.{s,u}{16,32,64}", "pred T T"},
    {"setp.{eq,ne,lt,le,gt,ge,equ,neu,ltu,leu,gtu,geu,num,nan}.{f16,bf16,f32,ftz.f32,f64}", "pred T T"},
    {"setp.lt.{and,or,xor}.s32", "pred T T pred"},
    {"set.{lt,neu}.{u32,f32}.{f32,f64}", "D T T"},
    {"selp.b{16,32,64}", "T T T pred"},
    {"slct.b32.{s32,f32}", "D D D T"},
    {"testp.{finite,infinite,number,notanumber,normal,subnormal}.{f32,f64}", "pred T"},

    {"{add,sub,mul}.{rn,rz,rm,rp}.{f32,ftz.f32,sat.f32,f64}", "T T T"},
    {"fma.{rn,rz,rm,rp}.{f32,ftz.f32,sat.f32,f64}", "T T T T"},
    {"div.{rn,rz,rm,rp}.{f32,ftz.f32,f64}", "T T T"},
    {"{rcp,sqrt}.{rn,rz,rm,rp}.{f32,ftz.f32,f64}", "T T"},
    {"{abs,neg}.{f32,ftz.f32,f64,f16,f16x2,bf16,bf16x2}", "T T"},
    {"{min,max}{,.NaN}.{f32,f16,f16x2,bf16,bf16x2}", "T T T"},
    {"{min,max}.{ftz.f32,f64}", "T T T"},
    {"{min,max}{,.NaN}.xorsign.abs.{f32,f16,bf16x2}", "T T T"},
    {"copysign.{f32,f64}", "T T T"},
    {"{add,sub}.{f32,f64,f16,bf16x2}", "T T T T", "mul.{2} %t, %a0, %a1; {0} %d, %t, %a2;"},
    {"{add,sub,mul}.rn.{f16,ftz.f16,sat.f16,f16x2,bf16,bf16x2}", "T T T"},
    {"fma.rn.{f16,ftz.f16,sat.f16,relu.f16,f16x2,bf16,relu.bf16,bf16x2}", "T T T T"},

    {"div.{approx,full}{,.ftz}.f32", "T T T"},
    {"{rcp,sqrt,rsqrt,lg2,ex2}.approx{,.ftz}.f32", "T T"},
    {"{sin,cos}.approx{,.ftz}.f32", "T angle"},
    {"tanh.approx.{f32,f16,f16x2,bf16,bf16x2}", "T T"},
    {"ex2.approx.{f16,f16x2,ftz.bf16,ftz.bf16x2}", "T T"},
    {"{rcp.approx.ftz,rsqrt.approx,rsqrt.approx.ftz}.f64", "T T"},

    {"cvt.{s,u}{16,32,64}.{s,u}{8,16,32,64}", "D T"},
    {"cvt.sat.{s,u}{8,16}.{s,u}{32,64}", "D T"},
    {"cvt.sat.{s32.u32,u32.s32,s32.s64,u32.s64,s64.u64,u64.s64}", "D T"},
    {"cvt.{rn,rz,rm,rp}.{f16,f32,f64}.{s,u}{32,64}", "D T"},
    {"cvt.{rni,rzi,rmi,rpi}.{s,u}{8,16,32,64}.{f16,f32,f64}", "D T"},
    {"cvt.{rni,rzi,rmi,rpi}.{f16.f16,f32.f32,ftz.f32.f32,f64.f64,ftz.s32.f32,s32.bf16}", "D T"},
    {"cvt.{rn,rz,rm,rp}.{f16.f32,f16.f64,bf16.f32,bf16.f64,f32.f64,ftz.f32.f64,bf16.s32}", "D T"},
    {"cvt.{f32.f16,f32.bf16,f64.f16,f64.f32,ftz.f64.f32,sat.f32.f32,ftz.f32.f32,sat.f64.f64}", "D T"},
    {"cvt.{rn,rz}{,.relu}.{f16x2,bf16x2}.f32", "D T T"},

    {"cvt.{rn,rz}{,.relu}.satfinite.{f16,bf16}.f32", "D T"},
    {"cvt.{rna,rna.satfinite,rn,rz,rn.relu}.tf32.f32", "b32 T"},
    {"cvt.rn.satfinite{,.relu}.{e4m3x2,e5m2x2}.f32", "b16 T T"},
    {"cvt.rn.satfinite{,.relu}.{e4m3x2,e5m2x2}.f16x2", "b16 T"},
    {"cvt.rn{,.relu}.f16x2.{e4m3x2,e5m2x2}", "D b16"},
    {"cvt.pack.sat.{s,u}16.s32", "b32 T T"},
    {"cvt.pack.sat.{s,u}{2,4,8}.s32.b32", "T D D T"},

    {"{vadd,vsub,vabsdiff,vmin,vmax}.{s32.s32.s32,u32.u32.u32,s32.u32.s32}{,.sat}", "b32 b32 b32"},
    {"{vadd,vabsdiff}.{s32.s32.s32,u32.u32.u32}{.add,.min,.sat.max}", "b32 b32 b32 b32",
     "{0} %d, %a0.h1, %a1.b0, %a2;"},
    {"vsub.{s32.s32.u32,u32.s32.u32}{,.sat}", "b32 b32 b32 b32", "{0} %d.b1, %a0.b3, %a1.h0, %a2;"},
    {"{vshl,vshr}.{s32.s32,u32.u32}.u32{,.sat}.{clamp,wrap}", "b32 b32 count"},
    {"vmad.{s32.s32.s32,u32.u32.u32}{,.po,.sat,.shr7,.sat.shr15}", "b32 b32 b32 b32"},
    {"vset.{s32.s32,u32.s32}.{lt,eq}", "b32 b32 b32"},
    {"{vadd,vsub,vavrg,vabsdiff,vmin,vmax}{2,4}.{s32.s32.s32,u32.u32.u32}{,.sat,.add}", "b32 b32 b32 b32"},
    {"{min,max}.{s16x2,u16x2,relu.s16x2}", "b32 b32 b32"},

    {"atom.global.add.{u32,u64,f32,f64,noftz.f16,noftz.f16x2,noftz.bf16}", "T T T", inGlobal},
    {"atom.shared.add.{u32,f32,f64}", "T T T", inShared},
    {"atom.global.{min,max}.{s,u}{32,64}", "T T T", inGlobal},
    {"atom.global.{inc,dec}.u32", "T T T", inGlobal},

    {"shfl.sync.{up,down,bfly,idx}.b32", "T count count", "mov.u32 %d, %tid.x; {0} %d, %d, %a0, %a1, -1;"},
    {"vote.sync.ballot.b32", "T pred count", "{0} %d, %a0, -1;"},
    {"elect.sync", "b32 count", "{{ .reg .pred %p; {0} %d|%p, -1; }}"},
    {"movmatrix.sync.aligned.m8n8.trans.b16", "b32 b32 b32", "xor.b32 %t, %a0, %a1; {0} %d, %t;"},
    {"ldmatrix.sync.aligned.m8n8.x1{,.trans}.shared.b16", "b32 b64 count",
     "st.shared.b64 [%own], %a0; bar.warp.sync -1; shr.u32 %t, %thread, 1; and.b32 %t, %t, 7; mov.u32 %own, "
     "cells; "
     "mad.lo.u32 %t, %t, 16, %own; {0} {{%d}}, [%t];"},
    {"mma.sync.aligned.m8n8k{16.row.col.s32.s8.u8,16.row.col.satfinite.s32.s8.s8,32.row.col.s32.s4.u4}.s32",
     "T T T T", "{0} {{%t, %d}}, {{%a0}}, {{%a1}}, {{%a2, %a2}};"},
    {"mma.sync.aligned.m8n8k128.row.col.s32.b1.b1.s32.{and,xor}.popc", "b32 b32 b32 b32",
     "{0} {{%t, %d}}, {{%a0}}, {{%a1}}, {{%a2, %a2}};"},
    // Factors of a few bits, so that the sums are exact whatever the hardware's rounding.
    {"mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16", "b32 b32 b32",
     "lop3.b32 %a0, %a0, 0x82008200, 0x3c003c00, 0xea; lop3.b32 %a1, %a1, 0x82008200, 0x3c003c00, 0xea; "
     "{0} {{%t, %d}}, {{%a0, %a1}}, {{%a1}}, {{%a0, %a0}};"},
    {"match.{any,all}.sync.b{32,64}", "b32 T count", "{0} %d, %a0, -1;"},
    {"redux.sync.{add.s32,min.s32,min.u32,max.s32,max.u32,and.b32,or.b32,xor.b32}", "T T count",
     "{0} %d, %a0, -1;"},
};

void expand(const std::string &pattern, std::vector<std::string> &spellings) {
  const size_t open = pattern.find('{'), close = pattern.find('}');
  if (open == std::string::npos)
    return spellings.push_back(pattern);
  for (const std::string &choice : split(pattern.substr(open + 1, close - open - 1), ','))
    expand(pattern.substr(0, open) + choice + pattern.substr(close + 1), spellings);
}

Form formOf(const Family &family, const std::string &spelling) {
  const std::vector<std::string> modifiers = split(spelling, '.');
  std::vector<std::string> types = split(family.types, ' ');
  for (std::string &type : types)
    if (type == "T" || type == "D")
      type = modifiers[modifiers.size() - (type == "T" ? 1 : 2)];
    else if (type == "W")
      type = fmt::format("{}{}", modifiers.back()[0], 2 * bitsOf(modifiers.back()));

  Form form{spelling, types[0], {types.begin() + 1, types.end()}, spelling + " %d"};
  for (size_t operand = 0; operand < form.operandTypes.size(); ++operand)
    form.code += fmt::format(", %a{}", operand);
  form.code += ';';
  if (!family.code.empty())
    form.code = fmt::format(fmt::runtime(family.code), spelling, bitsOf(form.resultType), form.resultType);
  return form;
}

std::string declare(const std::string &type, const std::string &name) {
  return type == "pred" ? fmt::format("  .reg .pred {};\n", name)
                        : fmt::format("  .reg .b{} {};\n", bitsOf(type), name);
}

std::string kernelOf(const Form &form, size_t index) {
  std::string text = fmt::format(R"(.visible .entry form{}(.param .u64 words) {{
  .shared .align 8 .b8 cells[256];
  .reg .b64 %cell, %word;
  .reg .b32 %own, %thread, %block;
  mov.u32 %thread, %tid.x;
  mov.u32 %block, %ctaid.x;
  mov.u32 %own, cells;
  mad.lo.u32 %own, %thread, 8, %own;
  mad.lo.u32 %thread, %block, 32, %thread;
  ld.param.u64 %cell, [words];
  cvta.to.global.u64 %cell, %cell;
  mad.wide.u32 %cell, %thread, {}, %cell;
)",
                                 index, wordsPerThread * 8);
  for (size_t operand = 0; operand < form.operandTypes.size(); ++operand) {
    const std::string &type = form.operandTypes[operand], name = fmt::format("%a{}", operand);
    text += declare(type, name) + fmt::format("  ld.global.b64 %word, [%cell+{}];\n", operand * 8);
    text += type == "pred" ? fmt::format("  setp.ne.u64 {}, %word, 0;\n", name)
                           : fmt::format("  cvt.u{}.u64 {}, %word;\n", bitsOf(type), name);
  }
  text += declare(form.resultType, "%d, %t") + "  " + form.code + "\n";
  text += form.resultType == "pred" ? "  selp.u64 %word, 1, 0, %d;\n"
                                    : fmt::format("  cvt.u64.u{} %word, %d;\n", bitsOf(form.resultType));
  return text + "  st.global.b64 [%cell], %word;\n  ret;\n}\n";
}

} // namespace

std::vector<Form> allForms() {
  std::vector<Form> forms;
  for (const Family &family : families) {
    std::vector<std::string> spellings;
    expand(std::string(family.pattern), spellings);
    for (const std::string &spelling : spellings)
      forms.push_back(formOf(family, spelling));
  }
  return forms;
}

std::string moduleOf(const std::vector<Form> &forms) {
  std::string text = ".version 8.1\n.target sm_90\n.address_size 64\n";
  for (size_t index = 0; index < forms.size(); ++index)
    text += kernelOf(forms[index], index);
  return text;
}

} // namespace hone::instruction_forms
